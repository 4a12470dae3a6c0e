//! Downloads a source that is a URL. COPC stays on its server, and is read by range requests.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::file_content;
use octant_data::error::{Error, Result};
use octant_engine::scene::download;
use octant_engine::scene::ranges::{self, RangeReply};
use octant_formats::File;

pub fn fetch(url: &str) -> Result<File> {
    fetch_with_timeout(url, Duration::from_secs(download::STALL_SECONDS.into()))
}

/// `timeout` limits each wait for the server, and not the whole download.
fn fetch_with_timeout(url: &str, timeout: Duration) -> Result<File> {
    let agent = agent(timeout);
    if ranges::may_be_copc(url) {
        let fetch = {
            let agent = agent.clone();
            let url = url.to_owned();
            move |bytes| fetch_range(&agent, &url, bytes)
        };
        let first = fetch(0..ranges::MIN_REQUEST_BYTES)?;
        if let Some(file) = ranges::open(url, first, &|| None, Box::new(fetch)) {
            return Ok(file);
        }
    }
    download_whole(&agent, url)
}

#[allow(deprecated, reason = "ring lacks only post-quantum key exchange; see Cargo.toml")]
fn agent(timeout: Duration) -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_per_read(Some(timeout))
        .timeout_per_write(Some(timeout));
    config.build().new_agent()
}

fn unanswered(url: &str, cause: ureq::Error) -> Error {
    match cause {
        ureq::Error::Timeout(_) => download::stalled(url),
        cause => Error::input(format!("{url}: it cannot be fetched: {cause}")),
    }
}

fn fetch_range(agent: &ureq::Agent, url: &str, bytes: Range<u64>) -> Result<RangeReply> {
    let request = agent.get(url).header("Range", ranges::range_header(&bytes)).header("Accept-Encoding", "identity");
    let response = request.call().map_err(|cause| unanswered(url, cause))?;
    let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let mut reply = RangeReply {
        status: response.status().as_u16(),
        content_range: header("content-range"),
        last_modified: header("last-modified"),
        body: Vec::new(),
    };
    // One byte more shows a reply that is too long, and lets a right one end, so that its connection is used again.
    let mut body = response.into_body().into_reader().take(bytes.end - bytes.start + 1);
    body.read_to_end(&mut reply.body).map_err(|cause| match ureq::Error::from(cause) {
        ureq::Error::Timeout(_) => download::stalled(url),
        _ => download::cut_short(url),
    })?;
    Ok(reply)
}

fn download_whole(agent: &ureq::Agent, url: &str) -> Result<File> {
    let response = agent.get(url).call().map_err(|cause| unanswered(url, cause))?;
    download::check_status(url, response.status().as_u16())?;

    let unsaved = |cause: io::Error| Error::other(format!("{url}: it cannot be saved to a temporary file: {cause}"));
    let mut copy = tempfile::tempfile().map_err(unsaved)?;
    io::copy(&mut response.into_body().into_reader(), &mut copy).map_err(|cause| match ureq::Error::from(cause) {
        ureq::Error::Timeout(_) => download::stalled(url),
        ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::StorageFull => unsaved(cause),
        _ => download::cut_short(url),
    })?;
    let file = file_content::wrap(url, copy).map_err(unsaved)?;
    download::check_content(url, &file)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    const TIMEOUT: Duration = Duration::from_millis(1000);

    /// Fetches from a local server that sends these pieces, with a pause after each piece. The server then closes the
    /// connection if `closes` is set, and otherwise stays silent.
    fn fetched(pieces: &[&'static str], closes: bool) -> Result<Vec<u8>> {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/a.csv", server.local_addr().unwrap());
        let pieces = pieces.to_vec();
        thread::spawn(move || {
            let (mut client, _) = server.accept().unwrap();
            assert!(client.read(&mut [0; 4096]).unwrap() > 0);
            for piece in pieces {
                client.write_all(piece.as_bytes()).ok();
                thread::sleep(TIMEOUT / 5);
            }
            if !closes {
                client.read_to_end(&mut Vec::new()).ok();
            }
        });
        fetch_with_timeout(&url, TIMEOUT)?.bytes()
    }

    const HEADER: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 8\r\n\r\n";

    #[test]
    fn a_slow_steady_download_outlasts_the_timeout_whatever_its_content_type() {
        assert_eq!(fetched(&[HEADER, "x", ",", "y", "\n", "1", ",", "2", "\n"], true).unwrap(), b"x,y\n1,2\n");
    }

    #[test]
    fn a_reply_that_is_not_the_whole_file_is_refused() {
        let cases: [(&[&str], bool, &str); 7] = [
            (&[], false, "stopped sending"),
            (&[HEADER, "x,y\n"], false, "stopped sending"),
            (&[HEADER, "x,y\n"], true, "broke off"),
            (&["HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nx,y\n\r\n"], true, "broke off"),
            (&["HTTP/1.1 206 Partial Content\r\nContent-Length: 4\r\n\r\nx,y\n"], true, "only a part"),
            (&["HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n"], true, "403"),
            (&["HTTP/1.1 200 OK\r\n\r\n\n<!-- sso --><!DOCTYPE HTML><title>Sign in</title>"], true, "web page"),
        ];
        for (pieces, closes, cause) in cases {
            let error = fetched(pieces, closes).unwrap_err();
            assert!(error.is_bad_input() && error.message.contains(cause), "{pieces:?}: {error}");
        }
    }
}
