//! The Help dialog: the mouse, touch and keyboard controls, the GPU's class, and a link to the manual.

use leptos::prelude::*;

use super::icons;
use super::widgets::button;
use crate::ui::app::App;
use crate::ui::dialog::Dialog;
use crate::ui::recovery::renew_gauge;

/// The class of GPU that automatic settings are sized for, with a button to measure it again.
fn gpu_class(app: App) -> AnyView {
    let class =
        move || app.runner.engine().map_or("missing", |engine| engine.gpu.sized(["software", "modest", "strong"]));
    let text = RwSignal::new(format!("Automatic settings are sized for a {} GPU.", class()));
    let renew = move || {
        text.set("Measuring…".into());
        app.tasks.spawn(async move {
            let outcome = renew_gauge(app).await;
            text.try_set(format!("Automatic settings are now sized for a {} GPU.", class()));
            outcome
        });
    };
    view! {
        <div class="actions">
            <span class="muted" role="status">{move || text.get()}</span>
            {button("", icons::PLAY, "Measure again", renew)}
        </div>
    }
    .into_any()
}

pub fn help(app: App) -> AnyView {
    let rows = [
        ["Orbit", "Drag", "One finger", "Arrows"],
        ["Pan", "Right-drag or Shift-drag", "Two fingers", "Shift + arrows"],
        ["Zoom", "Wheel", "Pinch", "+ and −"],
        ["Fit", "Double-click", "Double-tap", "F"],
        ["Front, side, top, 3D", "", "", "1, 2, 3, 4"],
        ["Read values", "Point", "Tap", ""],
        ["Move seeds and planes", "Drag a handle", "Drag a handle", "Tab to it, then arrows"],
        ["Undo, redo", "", "", "Ctrl+Z, Ctrl+Shift+Z"],
    ];
    let row = |[action, mouse, touch, keys]: [&'static str; 4]| view! { <tr><th scope="row">{action}</th><td>{mouse}</td><td>{touch}</td><td>{keys}</td></tr> };
    view! {
        <table>
            <thead><tr><td></td><th>"Mouse"</th><th>"Touch"</th><th>"Keys"</th></tr></thead>
            <tbody>{rows.map(row).collect_view()}</tbody>
        </table>
        <p class="muted">"Grey values are chosen from your data. Type over one to fix it; clear the box to return to automatic."</p>
        {gpu_class(app)}
        <div class="actions">
            <a href="manual/index.html#manual" target="_blank">"Read the manual"</a>
            {button("", icons::PLAY, "Benchmark", move || app.dialog.set(Some(Dialog::Benchmark)))}
        </div>
    }
    .into_any()
}
