//! A Cargo package as a user would have it. With the workspace's profile, versions and build folder,
//! its dependencies are built already.

use std::path::Path;
use std::process::Command;

/// Writes its manifest and lock file. Packages that are built at once need different names.
pub fn write(folder: &Path, name: &str, dependencies: &[Dependency], targets: &str) {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let workspace = above.find(|it| it.join("Cargo.lock").exists()).unwrap();
    let mut manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n[workspace]\n\
         [profile.dev]\ndebug = \"line-tables-only\"\n[profile.dev.package.\"*\"]\ndebug = false\n\
         [dev-dependencies]\n"
    );
    for Dependency {
        name,
        folder,
        features,
    } in dependencies
    {
        let path = workspace.join(folder);
        manifest += &format!("{name} = {{ path = {path:?}, features = {features:?} }}\n");
    }
    std::fs::write(folder.join("Cargo.toml"), manifest + targets).unwrap();
    std::fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
}

pub struct Dependency {
    pub name: &'static str,
    /// Within the workspace.
    pub folder: &'static str,
    pub features: &'static [&'static str],
}

impl Dependency {
    pub fn core(features: &'static [&'static str]) -> Self {
        Self {
            features,
            ..Self::at("emtf-core", "emtf-core")
        }
    }

    pub fn at(name: &'static str, folder: &'static str) -> Self {
        Self {
            name,
            folder,
            features: &[],
        }
    }
}

/// Cargo, or a program that calls it, in the package's folder.
pub fn command(program: &str, folder: &Path) -> Command {
    let build_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut command = Command::new(program);
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", build_folder);
    command
        .env("CARGO_NET_OFFLINE", "true")
        .env_remove("NEXTEST");
    command
}
