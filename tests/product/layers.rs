//! The source reads as the pipeline: no module uses a later one, and no modules use each other in a circle.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::repository;

/// A module or an item, as the names that lead to it from the crate's root.
type Path = Vec<String>;

/// The code of each file, by its module.
struct Crate(BTreeMap<Path, String>);

impl Crate {
    fn read() -> Self {
        let files = walkdir::WalkDir::new(repository("src")).into_iter().map(Result::unwrap);
        let module = |file: walkdir::DirEntry| {
            let name = file.path().strip_prefix(repository("src")).unwrap().to_str()?.strip_suffix(".rs")?;
            let parts = name.split(['/', '\\']).filter(|part| !["mod", "lib"].contains(part));
            Some((parts.map(str::to_owned).collect(), std::fs::read_to_string(file.path()).unwrap()))
        };
        Self(files.filter_map(module).collect())
    }

    /// Every path that a file names within the crate, in a `use` or anywhere else, apart from its unit tests.
    fn paths_in(&self, module: &Path) -> Vec<Path> {
        let code = self.0[module].split("#[cfg(test)]\nmod tests").next().unwrap();
        let mut written = Vec::new();
        collect_paths(code.parse().unwrap(), &[], &mut written);
        let from_root = |path: Path| {
            let mut full = module.clone();
            for name in &path {
                match name.as_str() {
                    "crate" => full.clear(),
                    "super" => drop(full.pop()),
                    "self" => {}
                    _ => full.push(name.clone()),
                }
            }
            let names_child = self.0.contains_key(&[&module[..], &path[..1]].concat());
            (names_child || ["crate", "super", "self"].contains(&path[0].as_str())).then_some(full)
        };
        written.into_iter().filter(|path| path.len() > 1).filter_map(from_root).collect()
    }

    /// The module that defines what `path` names. A folder's `mod.rs` may only hand the name on.
    fn home_of(&self, path: &[String]) -> Path {
        let length = (0..=path.len()).rfind(|&length| self.0.contains_key(&path[..length])).unwrap();
        let module = path[..length].to_vec();
        let is_handed_on = |inner: &Path| {
            inner.len() > length + 1 && inner.starts_with(&module) && inner.last() == path.get(length)
        };
        let is_folder = self.0.keys().any(|other| other.len() > length && other.starts_with(&module));
        match is_folder.then(|| self.paths_in(&module).into_iter().find(is_handed_on)).flatten() {
            Some(inner) => self.home_of(&inner),
            None => module,
        }
    }

    /// Which files and folders use which others of the same folder. A folder uses whatever its files use.
    fn uses(&self) -> BTreeSet<(Path, Path)> {
        let mut uses = BTreeSet::new();
        for module in self.0.keys() {
            for used in BTreeSet::from_iter(self.paths_in(module)).iter().map(|path| self.home_of(path)) {
                let shared = module.iter().zip(&used).take_while(|(a, b)| a == b).count();
                if shared < module.len() && shared < used.len() {
                    uses.insert((module[..=shared].to_vec(), used[..=shared].to_vec()));
                }
            }
        }
        uses
    }

    /// The modules that are part of a circle, or that use one.
    fn in_circles(&self) -> BTreeSet<String> {
        let mut uses = self.uses();
        loop {
            let users: BTreeSet<Path> = uses.iter().map(|(user, _)| user.clone()).collect();
            let before = uses.len();
            uses.retain(|(_, used)| users.contains(used));
            if uses.len() == before {
                return uses
                    .iter()
                    .map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::")))
                    .collect();
            }
        }
    }
}

/// Adds each path in `tokens` to `paths`, after `prefix`. `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn collect_paths(tokens: TokenStream, prefix: &[String], paths: &mut Vec<Path>) {
    let (mut path, mut colons): (Path, _) = (Vec::new(), 0);
    for token in tokens {
        let goes_on = colons == 2 && !path.is_empty();
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if goes_on => path.push(name.to_string()),
            TokenTree::Group(group) if goes_on && group.delimiter() == Delimiter::Brace => {
                collect_paths(group.stream(), &std::mem::take(&mut path), paths);
            }
            other => {
                paths.push(std::mem::take(&mut path));
                match other {
                    TokenTree::Ident(name) => path = [prefix, &[name.to_string()]].concat(),
                    TokenTree::Group(group) => collect_paths(group.stream(), &[], paths),
                    _ => {}
                }
            }
        }
        colons = 0;
    }
    paths.push(path);
}

/// `lib.rs`, `decide/mod.rs` and `repository/mod.rs` declare their modules in the order of the work. The last has
/// the readers after all that is shared, so nothing shared can depend on one GitOps tool.
#[test]
fn no_module_uses_one_that_is_declared_after_it() {
    let source = Crate::read();
    let mut checked = 0;
    for (user, used) in source.uses() {
        let folder = &user[..user.len() - 1];
        if folder.is_empty() || folder == ["decide"] || folder == ["repository"] {
            let rank =
                |module: &Path| source.0[folder].find(&format!("mod {};", module.last().unwrap())).unwrap();
            assert!(rank(&used) < rank(&user), "{user:?} uses {used:?}");
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn no_modules_use_each_other_in_a_circle() {
    let circles = Crate::read().in_circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_seen_however_its_imports_are_written() {
    let with = |import: &str| {
        let files =
            [("", ""), ("f", "pub use b::Item;"), ("f a", import), ("f b", "use super::a::X;"), ("f c", "")];
        let module = |name: &str| name.split_whitespace().map(str::to_owned).collect();
        Crate(files.into_iter().map(|(name, code)| (module(name), code.to_owned())).collect()).in_circles()
    };
    for import in [
        "use super::b::Item;",
        "use super::{c, b};",
        "use crate::f::{c, b::{self, Item}};",
        "use super::Item;",
        "fn run() { println!(\"{}\", crate::f::b::name()); }",
    ] {
        assert_eq!(with(import).len(), 2, "{import}");
    }
    assert!(with("use super::c; // use super::b;").is_empty());
}
