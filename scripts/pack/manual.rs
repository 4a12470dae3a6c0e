//! Converts the README and the docs to web pages. The folder layout is kept, so the links between the pages still work.

use std::fs;
use std::io::Result;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use crate::stamp::{hash, hashed_name};

const PUBLISHED: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "examples"];
const TEMPLATE: &str = include_str!("manual.html");
const STYLE: &str = include_str!("manual.css");

pub fn publish(project: &Path, manual: &Path, build: &str) -> Result<()> {
    fs::create_dir_all(manual)?;
    let style = hashed_name("manual.css", &hash(STYLE));
    fs::write(manual.join(&style), STYLE)?;
    let template = TEMPLATE.replace("manual.css", &style).replace("icon.svg", &hashed_name("icon.svg", build));
    PUBLISHED.iter().try_for_each(|path| copy(project, manual, path, &template))
}

fn copy(project: &Path, manual: &Path, path: &str, template: &str) -> Result<()> {
    let (from, to) = (project.join(path), manual.join(published_name(path)));
    if from.is_dir() {
        fs::create_dir_all(manual.join(path))?;
        fs::read_dir(from)?.try_for_each(|entry| {
            copy(project, manual, &format!("{path}/{}", entry?.file_name().to_string_lossy()), template)
        })
    } else if path.ends_with(".md") {
        fs::write(to, page(template, &fs::read_to_string(from)?, &"../".repeat(path.matches('/').count())))
    } else {
        fs::copy(from, to).map(drop)
    }
}

/// Of a file, or of a link to one. A browser shows a `.txt`, where it would download code.
fn published_name(link: &str) -> String {
    let (path, anchor) = link.split_at(link.find('#').unwrap_or(link.len()));
    match path.strip_suffix(".md") {
        _ if path.is_empty() || path.contains("://") || path.contains("pictures/") => link.to_owned(),
        Some("README") => format!("index.html{anchor}"),
        Some(stem) => format!("{stem}.html{anchor}"),
        None => format!("{path}.txt"),
    }
}

fn page(template: &str, markdown: &str, root: &str) -> String {
    let mut events: Vec<Event> = Parser::new_ext(markdown, Options::ENABLE_TABLES).collect();
    let mut title = None;
    for index in 0..events.len() {
        let (so_far, rest) = events.split_at_mut(index + 1);
        match &mut so_far[index] {
            Event::Start(Tag::Link { dest_url, .. }) => *dest_url = published_name(dest_url).into(),
            Event::Start(Tag::Heading { id, .. }) => {
                let words = heading(rest);
                *id = Some(anchor(&words).into());
                title.get_or_insert(words);
            }
            _ => {}
        }
    }
    let title = as_html([Event::Text(title.unwrap_or_default().into())]);
    template.replace("@root@", root).replace("@title@", &title).replace("@body@", &as_html(events))
}

fn as_html<'a>(events: impl IntoIterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    html::push_html(&mut text, events.into_iter());
    text
}

/// The words of the heading that has just begun.
fn heading(events: &[Event]) -> String {
    let within = events.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    within.map(|event| if let Event::Text(words) | Event::Code(words) = event { &**words } else { "" }).collect()
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}
