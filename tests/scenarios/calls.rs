//! The calls that the loader answers or routes by hand.

use harness::Lab;

/// Listed as `b`, with its GPU, then `a`.
fn two_platforms() -> Lab {
    let lab = Lab::new();
    lab.driver("a", &["suffix=AAA"]);
    lab.driver("b", &["suffix=BBB", "devices=gpu:g", "icd=2"]);
    lab
}

#[test]
fn platforms_are_listed_on_any_target() {
    let lab = two_platforms();
    let expected = ["status=0 count=2", "status=0 b", "status=0 b a", "status=-30", "b(g) a(c)"];
    lab.client("count platforms 1 platforms 5 platforms 0 list").prints(&expected);
    Lab::new().client("count platforms 1 name null").prints(&[
        "status=-1001 count=0",
        "status=-1001",
        "status=-32 ",
    ]);
}

#[test]
fn null_means_the_default_platform_even_in_the_first_call() {
    let lab = two_platforms();
    for (verbs, by_default, second) in [
        ("name null", "status=0 b", "status=0 a"),
        ("devices null all 4", "status=0 count=1 [g]", "status=0 count=1 [c]"),
        ("context_from_type none all", "status=0 count=1 [g]", "status=0 count=1 [c]"),
        ("context_from_type other all", "status=0 count=1 [g]", "status=0 count=1 [c]"),
        ("look_up clFakeThing null", "b", "a"),
    ] {
        lab.client(verbs).prints(&[by_default]);
        lab.client(verbs).env("OCL_ICD_DEFAULT_PLATFORM", "1").prints(&[second]);
    }
    lab.client("call clUnloadPlatformCompiler null gl_context_info other")
        .prints(&["clUnloadPlatformCompiler=0", "status=0"]);
}

#[test]
fn a_default_platform_that_does_not_exist_is_an_invalid_platform() {
    let lab = two_platforms();
    for value in ["2", "-1", "one", "1x", "99999999999999999999"] {
        let run =
            lab.client("name null context_from_type none all list").env("OCL_ICD_DEFAULT_PLATFORM", value);
        let outcome = run.traced().prints(&["status=-32 ", "status=-32 count=0 []", "b(g) a(c)"]);
        assert_eq!(outcome.field("bad_value", "name"), ["OCL_ICD_DEFAULT_PLATFORM"]);
    }
    lab.client("name null").env("OCL_ICD_DEFAULT_PLATFORM", "").prints(&["status=0 b"]);
}

#[test]
fn a_context_goes_to_the_named_platform_or_to_its_first_device() {
    let lab = two_platforms();
    for (verbs, expected) in [
        ("context none 1:0", "status=0 count=1 [c]"),
        ("context other 0:0", "status=0 count=1 [g]"),
        ("context 1 1:0", "status=0 count=1 [c]"),
        ("context_from_type 1 cpu", "status=0 count=1 [c]"),
        ("context_from_type 1 gpu", "status=-1 count=0 []"),
        ("context none none", "status=-30 count=0 []"),
        ("context none null", "status=-33 count=0 []"),
        ("context stranger 0:0", "status=-32 count=0 []"),
        ("context null 0:0", "status=-32 count=0 []"),
        ("context_from_type stranger all", "status=-32 count=0 []"),
        ("gl_context_info stranger", "status=-32"),
    ] {
        lab.client(verbs).prints(&[expected]);
    }
}

#[test]
fn extension_look_ups() {
    let lab = two_platforms();
    lab.driver("c", &["suffix=", "devices="]);
    lab.driver("d", &["suffix=MESA", "devices=", "quirks=no_extension_functions"]);
    lab.driver("e", &["suffix=MESA", "devices=", "null=clGetExtensionFunctionAddressForPlatform"]);
    for (operands, expected) in [
        ("clFakeAAA none", "a"),
        ("clFakeBBB none", "b"),
        ("clFakeMESA none", "e"),
        ("clFakeNOBODY none", "null"),
        ("clFakeAAA 0", "b"),
        ("clFakeThing 4", "e"),
        ("clRetainDeviceEXT none", "loader"),
        ("clCreateFromGLBuffer 1", "loader"),
        ("clGetICDLoaderInfoOCLICD 1", "loader"),
        ("clFinish none", "null"),
        ("clIcdGetPlatformIDsKHR 0", "null"),
        ("clIcdSetPlatformDispatchDataKHR 0", "null"),
        ("null none", "null"),
        ("null 0", "null"),
    ] {
        lab.client(&format!("look_up {operands}")).prints(&[expected]);
    }
    lab.client("call_looked_up 0 call_looked_up 1").prints(&["42 -33", "42 -33"]);
}

#[test]
fn loader_info() {
    let version =
        format!("status=0 size={} {}", env!("CARGO_PKG_VERSION").len() + 1, env!("CARGO_PKG_VERSION"));
    Lab::new().client("loader_info 1 99 loader_info 2 99 loader_info 3 14 loader_info 4 99 loader_info 3 13 loader_info 5 99").prints(&[
        "status=0 size=11 OpenCL 3.1",
        &version,
        "status=0 size=14 opencl-loader",
        "status=0 size=26 The opencl-loader project",
        "status=-30 size=0 ",
        "status=-30 size=0 ",
    ]);
}

#[test]
fn calls_without_an_object() {
    two_platforms().client("unload_compiler wait_for_nothing").prints(&["status=0", "-30 -30"]);
}
