//! Layers: their order, their tables, and their end.

use harness::Lab;

const NEW: &str = "clInitLayerWithProperties sees";

fn with_drivers() -> Lab {
    let lab = Lab::new();
    lab.driver("a", &[]);
    lab.driver("b", &["icd=2"]);
    lab
}

#[test]
fn both_kinds_chain_from_files_and_the_variable_over_both_kinds_of_driver() {
    let lab = with_drivers();
    let hooks = ["hooks=clFinish"];
    let [first, second] =
        [lab.custom_layer("1", &hooks, &["-DOLD_ONLY"]), lab.custom_layer("2", &hooks, &["-DNEW_ONLY"])];
    let [third, fourth] =
        [lab.layer("3", &hooks), lab.layer("4", &["hooks=clCloneKernel", "quirks=no_name"])];
    lab.write("layers/b.lay", format!("\u{feff}{}\r\n", second.path()));
    lab.register("layers/a.lay", &first.library);
    let list = [third.path(), first.path(), fourth.path(), third.path()].join(":");
    let run = lab
        .client("call clFinish 0 call clFinish 1 call clCloneKernel 1")
        .env("OPENCL_LAYERS", list)
        .traced();
    let finish = "3: clFinish|2: clFinish|1: clFinish|clFinish=42";
    let expected = format!(
        "1: clInitLayer sees 2|2: {NEW} 2|3: {NEW} 2|4: {NEW} 2|{finish}|{finish}|4: clCloneKernel|clCloneKernel=42|\
         4: clDeinitLayer sees 2|3: clDeinitLayer sees 2|2: clDeinitLayer sees 2"
    );
    let expected: Vec<_> = expected.split('|').collect();
    run.clone().checked().prints(&expected);
    let outcome = run.prints(&expected);
    assert_eq!(outcome.field("layer", "reason"), ["", "", "", "duplicate", "", "duplicate"]);
    assert_eq!(outcome.field("layer", "name"), ["1", "2", "3", "", "", ""]);
    assert_eq!(outcome.event("layer", "a.lay")["hooks"], 1);
}

#[test]
fn the_systems_directory_is_read_unless_the_variable_replaces_it() {
    harness::require!(mounts);
    let lab = Lab::new();
    lab.register("system/layers/s.lay", lab.layer("s", &[]).library);
    lab.register("layers/v.lay", lab.layer("v", &[]).library);
    let run = lab.client("").default_search().traced();
    assert_eq!(run.clone().succeed().field("layer", "name"), ["s"]);
    let outcome = run.env("OPENCL_LAYER_PATH", lab.path("layers")).succeed();
    assert_eq!(outcome.field("layer", "name"), ["v"]);
    assert_eq!(outcome.reason("directory", "/etc/OpenCL/layers"), "replaced");
}

#[test]
fn a_short_table_hooks_only_what_it_holds() {
    let lab = with_drivers();
    lab.register("layers/L.lay", lab.layer("L", &["hooks=clFinish,clCloneKernel", "slots=48"]).library);
    let outcome = lab.client("call clCloneKernel 0 forward_all 0 forward_all 1").succeed();
    assert_eq!(
        outcome.lines()[1..6],
        ["clCloneKernel=42", "L: clFinish", "131 intact", "L: clFinish", "131 intact"]
    );
}

#[test]
fn a_layer_sees_the_very_first_call_and_null_handles() {
    let lab = with_drivers();
    lab.register("layers/L.lay", lab.layer("L", &["hooks=clGetPlatformInfo,clFinish"]).library);
    let outcome = lab.client("name null call clFinish null").succeed();
    assert_eq!(outcome.lines()[1..5], ["L: clGetPlatformInfo", "status=0 a", "L: clFinish", "clFinish=-36"]);
}

#[test]
fn a_broken_layer_is_skipped_with_its_reason() {
    let lab = with_drivers();
    let only_info = "int clGetLayerInfo(int name, long size, int *value) { return name == 0x4240 ? *value = 100, 0 : -30; }";
    let cases = [
        (lab.path("gone.so"), "library_missing"),
        (lab.write("text.so", "not a library"), "load_failed"),
        (lab.unregistered_driver("driver", &[]).library, "not_a_layer"),
        (lab.library("info.so", only_info, &[]), "not_a_layer"),
        (lab.layer("info", &["quirks=info_fails"]).library, "query_failed"),
        (lab.layer("version", &["api_version=200"]).library, "layer_version"),
        (lab.layer("init", &["quirks=init_fails"]).library, "layer_init_failed"),
        (lab.layer("table", &["quirks=no_table"]).library, "bad_answer"),
        (lab.layer("count", &["slots=0"]).library, "bad_answer"),
        (lab.layer("good", &["hooks=clFinish"]).library, ""),
    ];
    for (index, (library, _)) in cases.iter().enumerate() {
        lab.register(&format!("layers/{index}.lay"), library);
    }
    lab.write("layers/empty.lay", "");
    let outcome = lab.client("call clFinish 1").traced().succeed();
    assert_eq!(outcome.field("layer", "reason"), [&cases.map(|(_, reason)| reason)[..], &["empty"]].concat());
    assert!(
        outcome.stdout.ends_with("good: clFinish\nclFinish=42\ngood: clDeinitLayer sees 2\n"),
        "{}",
        outcome.stdout
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_function_that_no_layer_hooks_keeps_the_fast_path() {
    for (version, steps) in ["icd=1", "icd=2"].into_iter().zip(crate::FAST_PATH) {
        let lab = Lab::new();
        lab.driver("a", &[version]);
        lab.register("layers/L.lay", lab.layer("L", &["hooks=clFinish"]).library);
        assert_eq!(lab.client("steps clFlush 0").natively().succeed().lines()[1], steps);
    }
}

#[test]
fn after_their_deinit_layers_are_bypassed() {
    let lab = with_drivers();
    lab.register("layers/L.lay", lab.layer("L", &["hooks=clFinish"]).library);
    // The first handler is registered before the loader's, and so runs after it.
    lab.client("at_exit count at_exit").prints(&[
        &format!("L: {NEW} 2"),
        "status=0 count=2",
        "atexit: a(c) b(c)",
        "L: clFinish",
        "L: clDeinitLayer sees 2",
        "atexit: a(c) b(c)",
    ]);
}

#[test]
fn legacy_termination_prefers_the_old_start_and_never_deinits() {
    let lab = with_drivers();
    lab.register("layers/1.lay", lab.layer("both", &[]).library);
    lab.register("layers/2.lay", lab.custom_layer("new", &[], &["-DNEW_ONLY"]).library);
    let run = lab
        .client("")
        .env("OCL_ICD_FORCE_LEGACY_TERMINATION", "True")
        .env("OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING", "1");
    let outcome = run.traced().prints(&["both: clInitLayer sees 2", &format!("new: {NEW} 2")]);
    assert_eq!(outcome.events("bad_value").len(), 0);
}
