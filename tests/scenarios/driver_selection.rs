//! `OCL_ICD_DRIVERS_SELECT` and `OCL_ICD_DRIVERS_DISABLE`.

use harness::Lab;

const SELECT: &str = "OCL_ICD_DRIVERS_SELECT";
const DISABLE: &str = "OCL_ICD_DRIVERS_DISABLE";

#[test]
fn patterns_match_the_manifest_with_or_without_its_ending_and_the_library() {
    for pattern in ["pocl", "POCL.icd", "libpocl.so", "*OC[kl]*", "p?cl", " none , pocl,"] {
        let lab = Lab::new();
        let [mesa, pocl] = ["mesa", "pocl"].map(|name| lab.driver(name, &[]));
        let outcome = lab.client("list").env(SELECT, pattern).traced().prints(&["pocl(c)"]);
        assert_eq!((outcome.reason("driver", "mesa.icd"), mesa.times("loaded")), ("not_selected", 0));
        let outcome = lab.client("list").env(DISABLE, pattern).traced().prints(&["mesa(c)"]);
        assert_eq!((outcome.reason("driver", "pocl.icd"), pocl.times("loaded")), ("disabled", 1));
    }
}

#[test]
fn disable_wins_and_patterns_that_match_nothing_are_traced() {
    let lab = Lab::new();
    lab.driver("a", &[]);
    lab.driver("b", &[]);
    let run = lab
        .client("list")
        .traced()
        .env(SELECT, "a,b,vendors")
        .env(DISABLE, "B,lib")
        .env("OCL_ICD_ISOLATE", "c");
    let outcome = run.prints(&["a(c)"]);
    assert_eq!(outcome.event("driver", "b.icd")["detail"], "B");
    assert_eq!(outcome.field("unmatched_pattern", "pattern"), ["vendors", "lib", "c"]);
    assert_eq!(outcome.field("unmatched_pattern", "name"), [SELECT, DISABLE, "OCL_ICD_ISOLATE"]);
    lab.client("list").env(SELECT, " , ").prints(&["a(c) b(c)"]);
}

#[test]
fn a_disabled_driver_is_not_opened_wherever_else_it_is_named() {
    let lab = Lab::new();
    lab.driver("good", &[]);
    let bad = lab.driver_at("drivers/libvendor.so.1.2", "bad", &["on_load=abort"]);
    lab.register("vendors/bad.icd", &bad.library);
    lab.register("vendors/other.icd", lab.link(&bad.library, "drivers/libalias.so"));
    lab.link(&bad.library, "drivers/libvendor.so.1");
    let search = format!("{}/lib:{}", harness::stage().display(), lab.text("drivers"));
    for pattern in ["bad", "other.icd", "libvendor.so.1.2"] {
        let run = lab.client("list").env("LD_LIBRARY_PATH", &search).env(DISABLE, pattern).traced();
        let outcome =
            run.env("OCL_ICD_FILENAMES", format!("{}:libvendor.so.1", bad.path())).prints(&["good(c)"]);
        assert_eq!(outcome.field("driver", "reason"), ["disabled", "disabled", "disabled", "", "disabled"]);
    }
    assert_eq!(bad.log(), [""; 0]);
}

#[test]
fn another_version_of_a_library_is_another_driver() {
    let lab = Lab::new();
    lab.driver_at("drivers/libv.so.2.10", "old", &[]);
    lab.register("vendors/old.icd", "libv.so.2.10");
    lab.register(
        "vendors/new.icd",
        lab.link(lab.driver_at("new/libv.so.2.15", "new", &[]).library, "new/libv.so"),
    );
    let run = lab
        .client("list")
        .env("LD_LIBRARY_PATH", format!("{}/lib:{}", harness::stage().display(), lab.text("drivers")));
    run.clone().env(DISABLE, "new").prints(&["old(c)"]);
    run.env(DISABLE, "old").prints(&["new(c)"]);
}
