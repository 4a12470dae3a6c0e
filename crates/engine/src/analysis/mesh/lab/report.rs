//! The lab's findings as charts, and as a table to save.

use std::rc::Rc;

use serde_json::{Value, json};

use super::cpu::THREADS;
use super::setup::{Findings, SETUPS, TESTS, names, per_second};
use crate::analysis::{Bar, Fact, Outcome, Plot, Verdict};
use octant_data::error::{Error, Result};
use octant_data::{Array, Dataset, Frame, Table, Values, grouped, short};

/// A bar for each test.
fn bars(key: &str, label: &str, bar: impl Fn(usize) -> (f64, String)) -> Fact {
    let bars = TESTS.iter().enumerate().map(|(index, test)| Bar {
        label: names(*test).1.into(),
        size: bar(index).0,
        text: bar(index).1,
    });
    let value: Value = TESTS.iter().enumerate().map(|(index, test)| (names(*test).0, bar(index).0)).collect();
    Fact { plot: Some(Plot::Rows(bars.collect())), ..Fact::new(key, label, value, "") }
}

/// The gain of each option over the plain test, in percent.
fn gains(key: &str, label: &str, gain: impl Fn(usize) -> f64) -> Fact {
    let row = |setup: usize| (0..TESTS.len()).map(|test| gain(test * SETUPS.len() + setup)).collect::<Vec<_>>();
    let by_test = |setup: usize| TESTS.map(|test| names(test).0).into_iter().zip(row(setup)).collect::<Value>();
    let value = (1..SETUPS.len()).map(|setup| (SETUPS[setup].0, by_test(setup))).collect();
    let rows = (1..SETUPS.len()).map(|setup| (SETUPS[setup].1.to_owned(), row(setup))).collect();
    Fact {
        plot: Some(Plot::Gains(TESTS.map(|test| names(test).1.to_owned()).into(), rows)),
        ..Fact::new(key, label, value, "")
    }
}

pub fn conclude(outcome: &mut Outcome, found: Findings, verdict: &mut Verdict) -> Result<()> {
    let cpu: Vec<Vec<f64>> =
        serde_json::from_value(verdict.facts.pop().map_or(json!([]), |fact| fact.value)).map_err(Error::other)?;
    let gpu = &found.rates;
    let plain = |trial: usize| trial - trial % SETUPS.len();
    let gpu_gain = |trial: usize| 100.0 * (gpu[trial] / gpu[plain(trial)] - 1.0);
    let cpu_gain = |trial: usize| 100.0 * (cpu[trial][0] / cpu[plain(trial)][0] - 1.0);

    outcome.facts.push(bars("gpu", "Tests a second on the GPU, and times one CPU thread", |test| {
        let trial = test * SETUPS.len();
        (gpu[trial], format!("{} · {}×", per_second(gpu[trial]), short(gpu[trial] / cpu[trial][0], 3)))
    }));
    let aimed = format!("Rays let through, of {} aimed at edges and corners", grouped(found.probes));
    outcome.facts.push(bars("leaks", &aimed, |test| (found.leaks[test] as f64, grouped(found.leaks[test]))));
    outcome.facts.push(gains("gpu_gains", "Gain of each option on the GPU, %", gpu_gain));
    for (index, threads) in THREADS.iter().enumerate() {
        let label = format!("Tests a second on {threads} CPU thread{}", if *threads > 1 { "s" } else { "" });
        outcome.facts.push(bars(&format!("cpu_{threads}"), &label, |test| {
            let rate = cpu[test * SETUPS.len()][index];
            (rate, per_second(rate))
        }));
    }
    outcome.facts.extend([
        gains("cpu_gains", "Gain of each option on the CPU, %", cpu_gain),
        Fact::new("device", "GPU", found.device.clone().into(), &found.device),
        Fact::count("triangles", "Triangles", found.triangles as u64),
        Fact::count("rays", "Rays in a GPU run", found.rays as u64),
        Fact::count("aimed", "Rays aimed at edges and corners", found.probes),
    ]);

    let words = |name, word: &dyn Fn(usize) -> &'static str| {
        Array::new(name, 1, Values::Text((0..gpu.len()).map(|trial| word(trial).into()).collect()))
    };
    let numbers = |name: &str, number: &dyn Fn(usize) -> f64| {
        Array::new(
            name,
            1,
            Values::F64((0..gpu.len()).map(|trial| short(number(trial), 5).parse().unwrap_or(f64::NAN)).collect()),
        )
    };
    let mut columns = vec![
        words("test", &|trial| names(TESTS[trial / SETUPS.len()]).0),
        words("option", &|trial| SETUPS[trial % SETUPS.len()].0),
        numbers("gpu_tests_per_second", &|trial| gpu[trial]),
        numbers("gpu_gain_percent", &gpu_gain),
        numbers("gpu_over_cpu_1", &|trial| gpu[trial] / cpu[trial][0]),
        numbers("cpu_gain_percent", &cpu_gain),
    ];
    for (index, threads) in THREADS.iter().enumerate() {
        columns.push(numbers(&format!("cpu_{threads}_tests_per_second"), &|trial| {
            cpu[trial].get(index).copied().unwrap_or(f64::NAN)
        }));
    }
    columns.push(numbers("leaks", &|trial| found.leaks[trial / SETUPS.len()] as f64));
    columns.push(numbers("aimed", &|_| found.probes as f64));
    outcome.saved = Some(Rc::new(Dataset::Table(Table { frame: Frame::default(), columns })));
    Ok(())
}
