//! cldoctor as a black box.
