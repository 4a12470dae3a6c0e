//! The scenes and files that this browser keeps.

use leptos::prelude::*;

use super::widgets::{icon_button, icons};
use crate::data::short;
use crate::scene::link;
use crate::ui::app::app;
use crate::ui::open;
use crate::ui::runner::spawn;
use crate::ui::storage::{self, FILES, SCENES, Stored};

const ON_THE_EMPTY_PAGE: usize = 3;

fn opener(Stored { name, link, when, .. }: Stored) -> AnyView {
    let reopen = move |_| app().attempt(link::read(&link)).into_iter().for_each(open::untrusted);
    view! { <button on:click=reopen><strong>{name}</strong><span class="muted">{when}</span></button> }.into_any()
}

/// Nothing is said if there is no storage, until something is to be stored.
pub fn latest() -> AnyView {
    let scenes = RwSignal::new(Vec::new());
    spawn(async move {
        scenes.try_set(storage::list(SCENES).await.unwrap_or_default());
        Ok(())
    });
    let openers = move || scenes.get().into_iter().take(ON_THE_EMPTY_PAGE).map(opener).collect_view();
    view! { <div class="latest" hidden=move || scenes.read().is_empty()><h2>"Go on with"</h2>{openers}</div> }
        .into_any()
}

fn listing(shelf: &'static str, title: &'static str) -> AnyView {
    let all = RwSignal::new(Vec::new());
    let refresh = move |removed: Option<String>| {
        spawn(async move {
            if let Some(key) = removed {
                storage::remove(shelf, &key).await?;
            }
            all.try_set(storage::list(shelf).await?);
            Ok(())
        })
    };
    refresh(None);
    let row = move |stored: Stored| {
        let key = stored.key.clone();
        let remove = icon_button(
            icons::CLOSE,
            format!("Remove the stored {} {}", shelf.trim_end_matches('s'), stored.name),
            move || refresh(Some(key.clone())),
        );
        let about = match shelf {
            SCENES => opener(stored),
            _ => view! { <div><strong>{stored.name}</strong><span class="muted">{short(stored.bytes / 1e6, 2)}" MB"</span></div> }.into_any(),
        };
        view! { <li>{about}{remove}</li> }
    };
    view! {
        <h3>{title}</h3>
        <ul class="stored">{move || all.get().into_iter().map(row).collect_view()}</ul>
        <p class="muted" hidden=move || !all.read().is_empty()>"None."</p>
    }
    .into_any()
}

pub fn recent() -> AnyView {
    view! {
        <p class="muted">"These are kept in this browser alone, so that a reload or a crash loses nothing."</p>
        {listing(SCENES, "Scenes")}
        {listing(FILES, "Files")}
    }
    .into_any()
}
