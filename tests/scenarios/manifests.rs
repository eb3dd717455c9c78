//! `.icd` files as people and tools write them, and the libraries they name.

use harness::Lab;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[test]
fn every_form_of_file_is_read() {
    let lab = Lab::new();
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> { text.encode_utf16().flat_map(bytes).collect() };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 13] = [
        &|name| name.into(),
        &|name| format!("{name}\r\n").into(),
        &|name| format!(" \t{name}  \n").into(),
        &|name| format!("\"{name}\"\n").into(),
        &|name| format!("'{name}'\r\n").into(),
        &|name| format!("\u{feff}{name}\n").into(),
        &|name| utf16(&format!("\u{feff}{name}\r\n"), u16::to_le_bytes),
        &|name| utf16(&format!("\u{feff}{name}\r\n"), u16::to_be_bytes),
        &|name| format!("{name}\0").into(),
        &|name| format!("{name}\nlibother.so\n").into(),
        &|name| format!("\n# libold.so\n\n{name}\n").into(),
        &|name| [b"# caf\xe9\n", name.as_bytes()].concat(),
        &|name| format!("{name}{}", "\n".repeat(65536 - name.len())).into(),
    ];
    for (index, form) in forms.iter().enumerate() {
        let driver = lab.unregistered_driver(&format!("with space {index}"), &[]);
        lab.write(format!("vendors/{index}.icd"), form(driver.path()));
    }
    let outcome = lab.client("count").traced().succeed();
    assert_eq!(outcome.field("driver", "status"), ["loaded"; 13], "{:#?}", outcome.events("driver"));
}

#[test]
fn names_need_not_be_utf8() {
    let lab = Lab::new();
    let library =
        lab.link(lab.unregistered_driver("a", &[]).library, OsStr::from_bytes(b"drivers/caf\xe9.so"));
    lab.write(OsStr::from_bytes(b"vendors/\xff.icd"), library.as_os_str().as_bytes());
    let outcome = lab.client("list").traced().prints(&["a(c)"]);
    assert_eq!(outcome.event("driver", r"\xff.icd")["library"], lab.text(r"drivers/caf\xe9.so"));
}

#[test]
fn an_unusable_file_is_skipped_with_its_reason() {
    let lab = Lab::new();
    let good = lab.driver("z", &[]);
    lab.write("vendors/empty.icd", "");
    lab.write("vendors/comment.icd", "# libz.so\n\n");
    lab.write("vendors/binary.icd", &std::fs::read(&good.library).unwrap()[..2000]);
    lab.write("vendors/long.icd", "x".repeat(4096));
    lab.write("vendors/over.icd", good.path().to_owned() + &" ".repeat(65537 - good.path().len()));
    std::fs::File::create(lab.path("vendors/huge.icd")).unwrap().set_len(1 << 40).unwrap();
    lab.directory("vendors/directory.icd");
    lab.link("nowhere", "vendors/dangling.icd");
    lab.link("loop.icd", "vendors/loop.icd");
    lab.link("/dev/zero", "vendors/device.icd");
    lab.run("mkfifo").args(["vendors/pipe.icd"]).succeed();
    let outcome = lab.client("list").traced().prints(&["z(c)"]);
    for (name, reason) in [
        ("empty", "empty"),
        ("comment", "empty"),
        ("binary", "binary"),
        ("long", "name_too_long"),
        ("over", "too_large"),
        ("huge", "too_large"),
        ("directory", "not_a_file"),
        ("pipe", "not_a_file"),
        ("device", "not_a_file"),
        ("dangling", "dangling_link"),
        ("loop", "link_loop"),
    ] {
        assert_eq!(outcome.reason("driver", &format!("/{name}.icd")), reason, "{name}");
    }
    assert_eq!(outcome.events("loading").len(), 1);
}

#[test]
fn an_unusable_library_is_skipped_with_its_reason() {
    let lab = Lab::new();
    let good = lab.driver("z", &[]);
    lab.run("mkfifo").args(["pipe.so"]).succeed();
    lab.library("libdependency.so", "int needed;", &[]);
    let needy = lab.library("needy.so", "extern int needed; int *p = &needed;", &["-L.", "-ldependency"]);
    let cases = [
        ("missing", lab.path("gone.so"), "library_missing"),
        ("pipe", lab.path("pipe.so"), "library_not_a_file"),
        ("directory", lab.path("drivers"), "library_not_a_file"),
        ("cut", lab.write("cut.so", &std::fs::read(&good.library).unwrap()[..9000]), "library_truncated"),
        ("text", lab.write("text.so", "INPUT(libfoo.so.1)"), "load_failed"),
        ("bare", "libnowhere.so.1".into(), "load_failed"),
        ("needy", needy, "load_failed"),
        ("plain", lab.library("plain.so", "int f;", &[]), "not_an_icd"),
    ];
    for (name, library, _) in &cases {
        lab.register(&format!("vendors/{name}.icd"), library);
    }
    let outcome = lab.client("list").traced().prints(&["z(c)"]);
    for (name, _, reason) in cases {
        assert_eq!(outcome.reason("driver", &format!("/{name}.icd")), reason, "{name}");
    }
    assert!(outcome.event("driver", "needy.icd")["detail"].as_str().unwrap().contains("libdependency.so"));
}

#[test]
fn a_name_is_tried_beside_the_file_then_as_dlopen_takes_it() {
    let lab = Lab::new();
    lab.driver_at("vendors/libx.so", "beside", &[]);
    lab.driver_at("search/libx.so", "shadowed", &[]);
    lab.driver_at("search/liby.so", "searched", &[]);
    lab.driver_at("vendors/sub/libr.so", "relative", &[]);
    lab.driver_at("sub/libr.so", "shadowed", &[]);
    lab.driver_at("sub/libw.so", "working", &[]);
    for (index, name) in ["libx.so", "liby.so", "sub/libr.so", "sub/libw.so"].iter().enumerate() {
        lab.register(&format!("vendors/{index}.icd"), name);
    }
    let search = format!("{}/lib:{}", harness::stage().display(), lab.text("search"));
    let outcome = lab
        .client("platforms 5")
        .env("LD_LIBRARY_PATH", search)
        .traced()
        .prints(&["status=0 beside searched relative working"]);
    assert_eq!(outcome.event("driver", "1.icd")["library"], lab.text("search/liby.so"));
}

#[test]
fn in_a_prefix_a_name_or_a_dead_path_resolves_to_its_lib() {
    let lab = Lab::new();
    for name in ["bare", "moved", "unused"] {
        lab.driver_at(&format!("env/lib/lib{name}.so"), name, &[]);
    }
    let alive = lab.driver_at("elsewhere/libunused.so", "alive", &[]);
    for (index, name) in ["libbare.so", "/opt/placeholder/lib/libmoved.so", alive.path()].iter().enumerate() {
        lab.register(&format!("env/etc/OpenCL/vendors/{index}.icd"), name);
    }
    lab.client("platforms 4")
        .env("OCL_ICD_VENDORS", lab.path("env/etc/OpenCL/vendors"))
        .prints(&["status=0 bare moved alive"]);
}
