//! Peak memory of the three jobs, from the kernel's high-water mark of each of their processes.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use super::Bench;
use super::jobs::Hosted;
use super::table::Line;

pub(super) fn peak(bench: &Bench) -> Result<Vec<Line>> {
    let mut peaks = BTreeMap::new();
    Hosted::new(bench, bench.sizes.large, None)?.in_use()?.ship(|pid| sample(pid, true, &mut peaks))?;
    let ours = peaks.remove(&None).context("no process was seen in /proc")?;
    let (name, helper) = peaks.into_iter().max_by_key(|(_, peak)| *peak).unwrap_or_default();
    let beside = format!("release-sentinel {ours} MB; `{}`, its largest child, {helper} MB", name.unwrap_or_default());
    Ok(vec![Line::counted("peak memory of any process in the three jobs, large", ours.max(helper), "MB", 99, beside)])
}

/// Megabytes by the name of the program; the job's own process has none. A process may end at any point in here.
fn sample(pid: u32, is_job: bool, peaks: &mut BTreeMap<Option<String>, u64>) {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    if let Some(kibibytes) = field("VmHWM:").and_then(|number| number.parse::<u64>().ok()) {
        let peak = peaks.entry(field("Name:").filter(|_| !is_job).map(String::from)).or_default();
        *peak = (kibibytes * 1024).div_ceil(1_000_000).max(*peak);
    }
    for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children
            .split_whitespace()
            .filter_map(|child| child.parse().ok())
            .for_each(|child| sample(child, false, peaks));
    }
}
