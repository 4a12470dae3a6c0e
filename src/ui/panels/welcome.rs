//! The empty page: a drop zone and the gallery.

use leptos::prelude::*;

use super::widgets::{button, icon};
use super::{icons, recent};
use crate::ui::app::App;
use crate::ui::browser::built_file;
use crate::ui::dialog::Dialog;
use crate::ui::open;
use octant_engine::examples::{GALLERY, GalleryScene};

pub fn welcome(app: App) -> AnyView {
    view! {
        <div class="welcome">
            <h1>"See what your geometry holds"</h1>
            <p class="lead">"Computed on your own GPU while you drag, checked against the exact answer, and shared as a link."</p>
            <div class="drop-zone">
                {icon(icons::DROP)}
                <strong>"Drop your files anywhere"</strong>
                <span class="muted">"Flow fields, meshes, scans, terrains, floor plans and tables; folders and zips too. Nothing is uploaded."</span>
                {button("primary", icons::OPEN, "Choose files", move || open::show_file_picker(app))}
            </div>
            {recent::latest(app)}
            <h2>"Or start from an example"</h2>
            {gallery(app)}
            {button("quiet", icons::PLAY, "Benchmark this GPU", move || app.dialog.set(Some(Dialog::Benchmark)))}
        </div>
    }
    .into_any()
}

pub fn gallery(app: App) -> AnyView {
    let card = |exhibit: &'static GalleryScene| {
        view! {
            <button class="exhibit" on:click=move |_| open::example(app, exhibit)>
                <img src=built_file(&format!("gallery/{}", exhibit.name), "webp") alt="" width="330" height="220" />
                <strong>{exhibit.title}</strong>
                <span class="muted">{exhibit.caption}</span>
            </button>
        }
    };
    view! { <div class="gallery">{GALLERY.iter().map(card).collect_view()}</div> }.into_any()
}
