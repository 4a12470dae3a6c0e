//! Checks on an HTTP response, which the page and the command both apply before they accept it as a file.

use std::io::Read;

use octant_data::error::{Error, ErrorKind, Result, refuse};
use octant_formats::File;

/// A download fails when nothing arrives for this long.
pub const STALL_SECONDS: u32 = 30;
const SNIFFED_BYTES: u64 = 16 << 10;
/// The tags with which an HTML page begins, after the WHATWG's MIME Sniffing Standard.
const HTML_TAGS: [&str; 20] = [
    "html", "head", "body", "script", "iframe", "h1", "h2", "div", "font", "table", "a", "style", "title", "b", "br",
    "p", "meta", "link", "form", "center",
];

pub(super) fn broken(url: &str, cause: &str) -> Error {
    Error::new(ErrorKind::BrokenDownload, format!("{url}: it cannot be fetched: {cause}"))
}

pub fn stalled(url: &str) -> Error {
    broken(url, &format!("the server stopped sending, and timed out after {STALL_SECONDS} seconds"))
}

pub fn cut_short(url: &str) -> Error {
    broken(url, "the download broke off before the end of the file")
}

pub fn check_status(url: &str, status: u16) -> Result<()> {
    match status {
        // Status 203 is a complete response that came through a proxy.
        200 | 203 => Ok(()),
        206 => Err(broken(url, "the server sent only a part of the file (206)")),
        _ => refuse!("{url}: it cannot be fetched: the server answered {status}"),
    }
}

/// Refuses a web page. The content is sniffed, because many servers label every file that a script sends as HTML.
pub fn check_content(url: &str, file: &File) -> Result<()> {
    let mut head = Vec::new();
    file.reader().take(SNIFFED_BYTES).read_to_end(&mut head).map_err(Error::other)?;
    if is_html(&String::from_utf8_lossy(&head).to_ascii_lowercase()) {
        refuse!(
            "{url}: the server sent a web page, such as a login or error page, in place of the file; use a direct link, \
             or download the file and open that"
        );
    }
    Ok(())
}

fn is_html(lower_case: &str) -> bool {
    let mut rest = lower_case.trim_start_matches('\u{feff}').trim_start();
    let after = |text: &'_ str, start: &str, end: &str| {
        text.starts_with(start).then(|| text.find(end).map(|at| at + end.len())).flatten()
    };
    while let Some(length) = after(rest, "<!--", "-->").or_else(|| after(rest, "<?", "?>")) {
        rest = rest[length..].trim_start();
    }
    let Some(tag) = rest.strip_prefix("<!doctype").map(str::trim_start).or(rest.strip_prefix('<')) else {
        return false;
    };
    let name = tag.split(|letter: char| letter.is_whitespace() || matches!(letter, '>' | '/')).next();
    name.is_some_and(|name| HTML_TAGS.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::is_html;

    #[test]
    fn web_pages_are_told_from_xml_data() {
        for page in ["\u{feff} <html lang=en>", "<?xml version=\"1.0\"?>\n<!doctype html public>", "<script>go()"] {
            assert!(is_html(page), "{page}");
        }
        for data in ["<?xml?><!-- <html> --><!doctype svg><svg>", "<vtkfile>", "<pamdataset>", "a,b\n<html>,1", ""] {
            assert!(!is_html(data), "{data}");
        }
    }
}
