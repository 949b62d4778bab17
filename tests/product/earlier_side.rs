//! `plan --base` never compares a tree with itself.
#![cfg(unix)]

use crate::support::build::{VALUES, request};
use crate::support::{Folder, Outcome, PROGRAM, command, run};

const REMOVAL: &str = "- delete Gateway cozystack";

/// `old` has a Gateway that `new` lacks, and `other` lies outside both.
fn sides() -> Folder {
    let folder = Folder::new();
    for side in ["old", "new"] {
        folder.write(&format!("{side}/values.yaml"), VALUES);
        folder.write(&format!("{side}/clusters/prod/none.yaml"), "");
    }
    folder.write("old/clusters/prod/acme.yaml", request(""));
    folder.write("other/acme.yaml", request(""));
    folder
}

/// Runs a shell line in `new`, in which `plan` is the command.
fn shell(folder: &Folder, line: &str) -> Outcome {
    let script = format!("plan() {{ \"$0\" plan \"$@\"; }}; {line}");
    run(command("bash").args(["-c", &script, PROGRAM]).current_dir(folder.path("new")), "")
}

#[test]
fn a_plan_without_an_earlier_side_is_refused() {
    let folder = sides();
    shell(&folder, "ln -s new ../link; ln -s ../other linked; ln -s ../other ../old/linked").ok();
    for line in [
        "plan --base ../old ../other",
        "plan --base ../old $PWD/../other",
        "plan --base ../old linked",
        "plan --base ../old <../other/acme.yaml",
        "plan --base ../old -f values.yaml ../other",
        "plan --base ../old -f values.yaml - <../other/acme.yaml",
        "plan --base ../old -f ../old/values.yaml --state ../other/acme.yaml",
        "plan --base . -f values.yaml clusters",
        "plan --base ../link -f values.yaml clusters",
        "plan --base ../other -f values.yaml clusters",
        "cd ..; plan --base old -f new/values.yaml new/clusters",
    ] {
        shell(&folder, line).fails(2, "no input has an earlier side");
    }
}

#[test]
fn an_absolute_path_has_the_earlier_side_of_its_repository() {
    let folder = sides();
    for line in [
        "plan --base ../old -f $PWD/values.yaml $PWD/clusters/prod",
        "cd ..; plan --base old -f $PWD/new/values.yaml $PWD/new/clusters/prod",
        "cd ../other; plan --base ../old -f $OLDPWD/values.yaml $OLDPWD/clusters/prod",
    ] {
        let outcome = shell(&folder, line);
        assert!(outcome.stdout.contains(REMOVAL) && outcome.stderr.is_empty(), "{line}: {outcome:#?}");
    }
}

#[test]
fn a_change_to_the_values_alone_is_planned_and_the_shared_input_is_named() {
    let folder = sides();
    let unchanged = shell(&folder, "plan --base ../old -f values.yaml --state ../other/acme.yaml");
    assert_eq!((unchanged.stderr.as_str(), unchanged.status), ("", 0));

    folder.write("new/values.yaml", VALUES.replace("gateway:\n", "gateway:\n  className: envoy\n"));
    for input in ["../other", "<../other/acme.yaml", "<(cat ../other/acme.yaml)"] {
        let outcome = shell(&folder, &format!("plan --base ../old -f values.yaml {input}"));
        assert!(outcome.stderr.contains("--base has no earlier side of"), "{outcome:#?}");
        assert!(outcome.stdout.contains("~ update Gateway cozystack"), "{outcome:#?}");
    }
}
