//! `rw compile`, its libraries and the compile cache, as a user meets them.

mod cache;
mod compile;
mod from_c;
#[path = "../support/mod.rs"]
mod support;

use support::{BACKENDS, Finish, Folder};
