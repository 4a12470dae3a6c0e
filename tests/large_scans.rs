//! End-to-end tests of the command on a folder of tiles, and on COPC at a URL.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

#[track_caller]
fn succeed(folder: impl AsRef<Path>, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_octant"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn points(folder: impl AsRef<Path>, arguments: &str) -> Value {
    serde_json::from_str::<Value>(&succeed(folder, &format!("info {arguments} --json"))).unwrap()["points"].clone()
}

/// Saves a grid of `side` by `side` points, one unit apart, on rough ground.
fn save_grid(folder: &Path, name: &str, side: usize, east: usize) {
    let row = |index: usize| format!("{} {} 0.{}\n", east + index % side, index / side, index * index % 9973);
    fs::write(folder.join("grid.xyz"), (0..side * side).map(row).collect::<String>()).unwrap();
    succeed(folder, &format!("convert grid.xyz {name}"));
}

#[test]
fn a_folder_of_tiles_is_one_cloud_in_a_scene_a_link_and_a_bundle() {
    let here = tempfile::tempdir().unwrap();
    fs::create_dir(here.path().join("site")).unwrap();
    save_grid(here.path(), "site/a.las", 40, 0);
    save_grid(here.path(), "site/b.laz", 10, 40);
    for folder in ["site", "site/", "./site/."] {
        assert_eq!(points(&here, folder), 1700);
    }
    assert_eq!(points(&here, "site --read-region 38,0,41,4"), 20);

    let layers = json!([{ "id": "all", "analysis": "crop", "inputs": { "points": "site" } }]);
    let scene = json!({ "version": 1, "sources": [{ "id": "site", "path": "site" }], "layers": layers });
    fs::write(here.path().join("scene.json"), scene.to_string()).unwrap();
    let link = succeed(&here, "link scene.json");
    succeed(&here, &format!("run {link} --files site --out link"));
    succeed(&here, "bundle scene.json --out all.octant");
    fs::remove_dir_all(here.path().join("site")).unwrap();
    succeed(&here, "run all.octant --out bundle");
    assert_eq!([points(&here, "link/all.npz"), points(&here, "bundle/all.npz")], [1700, 1700]);
}

#[cfg(unix)]
#[test]
fn there_may_be_more_tiles_than_file_handles() {
    let here = tempfile::tempdir().unwrap();
    save_grid(here.path(), "0.las", 2, 0);
    for number in 1..100 {
        fs::copy(here.path().join("0.las"), here.path().join(format!("{number}.las"))).unwrap();
    }
    let script = ["-c", "ulimit -n 32 && \"$0\" info . --json", env!("CARGO_BIN_EXE_octant")];
    let output = Command::new("sh").current_dir(&here).args(script).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["points"], 400);
}

/// Serves one file, and counts the bytes that it sends.
fn serve(file: Vec<u8>, honours_ranges: bool) -> (String, Arc<AtomicUsize>) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/grid.copc.laz", server.local_addr().unwrap());
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let lines: Vec<String> = lines.map(|line| line.to_lowercase()).collect();
            let asked = lines.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
            let (status, body) = match asked.filter(|_| honours_ranges) {
                _ if !lines[0].contains(".laz") => ("404 Not Found".to_owned(), &file[..0]),
                Some((first, last)) => {
                    let first: usize = first.parse().unwrap();
                    let last = last.parse::<usize>().unwrap().min(file.len() - 1);
                    let status = format!("206 Partial Content\r\nContent-Range: bytes {first}-{last}/{}", file.len());
                    (status, &file[first..=last])
                }
                None => ("200 OK".to_owned(), &file[..]),
            };
            counter.fetch_add(body.len(), Ordering::SeqCst);
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            client.write_all(&[head.as_bytes(), body].concat()).ok();
        }
    });
    (url, sent)
}

#[test]
fn a_region_of_copc_at_a_url_is_read_without_the_rest() {
    let here = tempfile::tempdir().unwrap();
    save_grid(here.path(), "grid.copc.laz", 400, 0);
    let file = fs::read(here.path().join("grid.copc.laz")).unwrap();
    for honours_ranges in [true, false] {
        let (url, sent) = serve(file.clone(), honours_ranges);
        assert_eq!(points(&here, &format!("{url} --read-region 10,10,19,29")), 200);
        assert_eq!(sent.load(Ordering::SeqCst) < file.len(), honours_ranges);
        assert_eq!(points(&here, &url), 160_000);
    }
}
