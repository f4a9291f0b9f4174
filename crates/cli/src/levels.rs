//! `--allow` and `--deny`.

use trimcheck_formats::oracle::{Levels, Rule};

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

    /// The levels, or a usage error for a name that is not among the `known` rules.
    pub fn levels(&self, known: impl IntoIterator<Item = Rule>) -> Result<Levels, String> {
        let mut names: Vec<&str> = known.into_iter().map(|rule| rule.name).collect();
        if let Some(unknown) = self
            .allow
            .iter()
            .chain(&self.deny)
            .find(|name| !names.contains(&name.as_str()))
        {
            names.sort_unstable();
            names.dedup();
            return Err(format!(
                "unknown rule {unknown:?}: choose from {}",
                names.join(", ")
            ));
        }
        Ok(Levels {
            allow: self.allow.clone(),
            deny: self.deny.clone(),
        })
    }
}
