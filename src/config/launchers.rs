//! Finds the tool that a command runs, behind any program that only starts it.

/// The programs that run whichever script, package or task their arguments name.
const LAUNCHERS: &[&str] = &[
    "bash", "bun", "bundle", "bunx", "dash", "deno", "env", "just", "make", "node", "npm", "npx", "perl", "php",
    "pipenv", "pipx", "pnpm", "poetry", "python", "python3", "ruby", "sh", "sudo", "uv", "uvx", "yarn", "zsh",
];
/// The words with which a launcher is told to run something.
const LAUNCHING_WORDS: &[&str] = &["dlx", "exec", "run", "x"];

/// Returns the tool's name or path, without the version that a launcher may be given.
pub fn tool_of(argv: &[String]) -> Option<&str> {
    let only_launches = |word: &str| {
        let program = word.rsplit('/').next().filter(|_| word.starts_with('/')).unwrap_or(word);
        LAUNCHERS.contains(&program) || LAUNCHING_WORDS.contains(&word) || word.starts_with('-') || word.contains('=')
    };
    let tool = argv.iter().find(|word| !only_launches(word)).or(argv.first())?;
    let unversioned = tool.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
    Some(unversioned.unwrap_or(tool).trim_start_matches("./"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tool_is_found_behind_its_launchers() {
        for (command, tool) in [
            ("./deploy production", "deploy"),
            ("/bin/sh -e deploy", "deploy"),
            ("npx --yes wrangler@4 deploy", "wrangler"),
            ("pnpm dlx @acme/ship", "@acme/ship"),
            ("env REGION=eu uv run python -m ship", "ship"),
            ("make", "make"),
            ("kubectl apply", "kubectl"),
        ] {
            let argv = Vec::from_iter(command.split(' ').map(String::from));
            assert_eq!(tool_of(&argv), Some(tool), "{command}");
        }
    }
}
