//! `trimcheck list`.

use trimcheck_harness::{Error, Feature, Features, rules};
use trimcheck_targets::Preset;
use trimcheck_zoo as zoo;

use super::Status;
use super::output::print;
use crate::values::one_of;

#[derive(clap::Args)]
pub struct Args {
    /// What to list
    what: Listing,
    /// Print this preset's file instead, to copy and change
    #[arg(long, value_name = "PRESET", value_parser = one_of(Preset::ALL.to_vec(), Preset::name), hide_possible_values = true)]
    source: Option<Preset>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Listing {
    Presets,
    Rules,
    Features,
    Zoo,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let lines: Vec<String> = match (args.source, args.what) {
        (Some(preset), _) => preset.source.lines().map(String::from).collect(),
        (None, Listing::Presets) => Preset::ALL
            .iter()
            .map(|it| format!("{:<28}{}", it.name(), it.description()))
            .collect(),
        (None, Listing::Rules) => rules::every()
            .iter()
            .map(|it| format!("{:<27}{:<9}{}", it.name, it.level, it.meaning))
            .collect(),
        (None, Listing::Features) => Feature::ALL
            .iter()
            .map(|&it| {
                let kind = if Features::UNUSUAL.has(it) {
                    "unusual"
                } else {
                    ""
                };
                format!("{it:<17}{kind:<9}{}", it.meaning())
            })
            .collect(),
        (None, Listing::Zoo) => {
            let line = |it: &zoo::Specimen| {
                format!(
                    "{:<25}{:<21}{}",
                    it.name,
                    it.rule.map_or("(correct)", |rule| rule.name),
                    it.about
                )
            };
            zoo::specimens().map(line).collect()
        }
    };
    print(&(lines.join("\n") + "\n")).map(|()| Status::Passed)
}
