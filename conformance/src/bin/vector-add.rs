//! A client that shares nothing with the loader: it uses cl-sys to add two vectors on every device, and checks the
//! sum. Each device is used from a new thread, its kernel prints, and its driver calls back.

use cl_sys as cl;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc;
use std::time::Duration;

const LENGTH: usize = 4096;
const SOURCE: &CStr = cr#"
    kernel void add(global const int *a, global const int *b, global int *sum) {
        size_t i = get_global_id(0);
        sum[i] = a[i] + b[i];
    #ifdef PRINT
        if (i == 5) printf("kernel printed %d\n", sum[i]);
    #endif
    }"#;

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        assert_eq!(cl::$function($($argument),*), cl::CL_SUCCESS, stringify!($function))
    };
}

/// Calls a function that returns an object and puts its status in one more argument.
macro_rules! create {
    ($function:ident($($argument:expr),*)) => {{
        let mut status = 1;
        let object = cl::$function($($argument),*, &mut status);
        assert_eq!(status, cl::CL_SUCCESS, stringify!($function));
        object
    }};
}

fn main() {
    let prints = std::env::args().any(|argument| argument == "--printf");
    println!("loader: {}", loader_name());
    for device in devices() {
        let name = std::thread::spawn(move || add_on(device as cl::cl_device_id, prints)).join().unwrap();
        println!("{LENGTH} sums are right on {name}");
    }
}

fn text(query: impl Fn(usize, *mut c_void) -> i32) -> String {
    let mut buffer = [0_u8; 256];
    assert_eq!(query(buffer.len() - 1, buffer.as_mut_ptr().cast()), cl::CL_SUCCESS);
    CStr::from_bytes_until_nul(&buffer).unwrap().to_string_lossy().into_owned()
}

fn loader_name() -> String {
    type Query = unsafe extern "C" fn(u32, usize, *mut c_void, *mut usize) -> i32;
    const CL_ICDL_NAME: u32 = 3;
    let mut platform = null_mut();
    // SAFETY: the signature is that of cl_loader_info, and the buffer comes with its size.
    unsafe {
        call!(clGetPlatformIDs(1, &mut platform, null_mut()));
        let query =
            cl::clGetExtensionFunctionAddressForPlatform(platform, c"clGetICDLoaderInfoOCLICD".as_ptr());
        let query = std::mem::transmute::<*mut c_void, Option<Query>>(query).expect("cl_loader_info");
        text(|size, buffer| query(CL_ICDL_NAME, size, buffer, null_mut()))
    }
}

/// As numbers, which can go to another thread.
fn devices() -> Vec<usize> {
    let (mut platforms, mut all) = ([null_mut(); 16], Vec::new());
    // SAFETY: each list comes with its length.
    unsafe {
        call!(clGetPlatformIDs(16, platforms.as_mut_ptr(), null_mut()));
        for platform in platforms.into_iter().filter(|platform| !platform.is_null()) {
            let mut devices = [null_mut(); 16];
            cl::clGetDeviceIDs(platform, cl::CL_DEVICE_TYPE_ALL, 16, devices.as_mut_ptr(), null_mut());
            all.extend(devices.into_iter().filter(|device| !device.is_null()).map(|device| device as usize));
        }
    }
    all
}

extern "C" fn on_complete(_: cl::cl_event, status: i32, sender: *mut c_void) {
    // SAFETY: `add_on` passed a boxed sender, and a callback runs once.
    let sender = unsafe { Box::from_raw(sender.cast::<mpsc::Sender<String>>()) };
    // Allocates in the host's heap, on the driver's thread.
    sender.send(format!("status {status}")).unwrap();
}

fn add_on(device: cl::cl_device_id, prints: bool) -> String {
    let inputs: [Vec<i32>; 2] = [3, 7].map(|factor| (0..LENGTH as i32).map(|index| index * factor).collect());
    let mut sums = vec![0_i32; LENGTH];
    let bytes = size_of_val(&sums[..]);
    let (sender, receiver) = mpsc::channel::<String>();
    // SAFETY: every handle comes from the driver, and every buffer with its size.
    unsafe {
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut()));
        let queue = create!(clCreateCommandQueue(context, device, 0));
        let program = create!(clCreateProgramWithSource(context, 1, &SOURCE.as_ptr(), null()));
        call!(clBuildProgram(
            program,
            1,
            &device,
            if prints { c"-DPRINT" } else { c"" }.as_ptr(),
            None,
            null_mut()
        ));
        let kernel = create!(clCreateKernel(program, c"add".as_ptr()));
        let buffers = [&inputs[0], &inputs[1], &sums].map(|data| {
            create!(clCreateBuffer(context, cl::CL_MEM_COPY_HOST_PTR, bytes, data.as_ptr().cast_mut().cast()))
        });
        for (index, buffer) in (0..).zip(&buffers) {
            call!(clSetKernelArg(kernel, index, size_of_val(buffer), std::ptr::from_ref(buffer).cast()));
        }
        let mut done = null_mut();
        call!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &LENGTH, null(), 0, null(), &mut done));
        call!(clSetEventCallback(
            done,
            cl::CL_COMPLETE,
            Some(on_complete),
            Box::into_raw(Box::new(sender)).cast()
        ));
        call!(clEnqueueReadBuffer(
            queue,
            buffers[2],
            cl::CL_TRUE,
            0,
            bytes,
            sums.as_mut_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        call!(clFinish(queue));

        assert_eq!(receiver.recv_timeout(Duration::from_secs(30)).as_deref(), Ok("status 0"));
        assert!((0..).zip(&sums).all(|(index, &sum)| sum == index * 10), "wrong sums");
        call!(clReleaseEvent(done));
        for buffer in buffers {
            call!(clReleaseMemObject(buffer));
        }
        call!(clReleaseKernel(kernel));
        call!(clReleaseProgram(program));
        call!(clReleaseCommandQueue(queue));
        call!(clReleaseContext(context));
        text(|size, buffer| cl::clGetDeviceInfo(device, cl::CL_DEVICE_NAME, size, buffer, null_mut()))
    }
}
