//! The command's memory budget: the flag `--memory`, or else a part of the machine's memory.

use clap::ArgMatches;

/// The budget on a system that does not say how much memory it has.
const FALLBACK_BYTES: u64 = 8_000_000_000;
const UNITS: [(&str, f64); 8] = [
    ("kb", 1e3),
    ("mb", 1e6),
    ("gb", 1e9),
    ("tb", 1e12),
    ("kib", (1u64 << 10) as f64),
    ("mib", (1u64 << 20) as f64),
    ("gib", (1u64 << 30) as f64),
    ("tib", (1u64 << 40) as f64),
];

#[derive(Clone, Copy)]
pub struct Budget {
    pub bytes: u64,
    /// Whether the user gave it. The default is only a guide, and work that cannot keep to it may still be tried.
    pub is_given: bool,
}

impl Budget {
    pub fn of(matches: &ArgMatches) -> Self {
        match matches.get_one::<u64>("memory") {
            Some(&bytes) => Self { bytes, is_given: true },
            None => Self { bytes: machine_memory().map_or(FALLBACK_BYTES, |bytes| bytes / 2), is_given: false },
        }
    }
}

/// Parses a size such as `2GB` or `1.5 GiB`.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let in_unit = |(name, bytes): (&str, f64)| Some(text.strip_suffix(name)?.trim().parse::<f64>().ok()? * bytes);
    let bytes = UNITS.into_iter().find_map(in_unit).filter(|bytes| bytes.is_finite() && *bytes >= 1.0);
    bytes.map(|bytes| bytes as u64).ok_or("expected a size with its unit, such as 500MB or 2GB")
}

/// The physical memory, or the lower limit of a container.
#[cfg(target_os = "linux")]
fn machine_memory() -> Option<u64> {
    let read = |path: &str| std::fs::read_to_string(path).ok();
    let kibibytes = read("/proc/meminfo")?.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse::<u64>().ok()?;
    let groups = read("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    let limit_files = (std::path::Path::new(own_group).ancestors())
        .map(|group| format!("/sys/fs/cgroup{}/memory.max", group.display()))
        .chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".to_owned()]);
    limit_files.filter_map(|path| read(&path)?.trim().parse().ok()).chain([kibibytes * 1024]).min()
}

#[cfg(not(target_os = "linux"))]
fn machine_memory() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_needs_its_unit() {
        let parsed = ["2GB", " 1.5 mib", "300kB", "2", "-1GB", "infGB"].map(|text| super::parse_size(text).ok());
        assert_eq!(parsed, [Some(2_000_000_000), Some(1_572_864), Some(300_000), None, None, None]);
    }
}
