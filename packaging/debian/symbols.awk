# Turns the linker's version script into a symbols file. A package that is built against this loader then depends on
# any loader that has the newest OpenCL version it uses, as it would with ocl-icd.
BEGIN {
    package = "opencl-loader-libopencl1"
    print "libOpenCL.so.1 " package " | libopencl1"
}
/^OPENCL_/ {
    node = $1
    alternative = versions++
    if (alternative)
        print "| " package " | libopencl-" substr(node, length("OPENCL_") + 1) "-1"
}
/^OPENCL_|^ +cl/ {
    sub(/;/, "", $1)
    symbols = symbols " " $1 "@" node " 0" (alternative ? " " alternative : "") "\n"
}
END { printf "* Build-Depends-Package: opencl-loader-dev\n%s", symbols }
