//! `--allow` and `--deny`.

use trimcheck_formats::oracle::{Levels, Rule};
use trimcheck_harness::rules;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct LevelArgs {
    /// Do not report this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make this rule an error
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,
}

impl LevelArgs {
    pub fn denies(&self, rule: Rule) -> bool {
        self.deny.iter().any(|name| name == rule.name)
    }

    pub fn allowed(&self) -> Option<String> {
        (!self.allow.is_empty()).then(|| self.allow.join(","))
    }

    pub fn levels(&self) -> Result<Levels, String> {
        known_levels(self.allow.clone(), self.deny.clone())
    }
}

/// Any rule may be named, so that one list serves every command.
///
/// # Errors
///
/// If a name is no rule's.
pub fn known_levels(allow: Vec<String>, deny: Vec<String>) -> Result<Levels, String> {
    let mut names: Vec<&str> = rules::every().into_iter().map(|rule| rule.name).collect();
    if let Some(unknown) = (allow.iter().chain(&deny)).find(|name| !names.contains(&name.as_str()))
    {
        names.sort_unstable();
        names.dedup();
        return Err(format!(
            "unknown rule {unknown:?}: choose from {}",
            names.join(", ")
        ));
    }
    Ok(Levels { allow, deny })
}
