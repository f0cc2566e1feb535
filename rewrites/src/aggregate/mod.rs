//! How reductions meet the tables: pushed through joins, grouped, indexed, and fused into shared scans.

mod correlated;
mod fallbacks;
mod group_by;
mod groups;
mod index;
mod join;
mod keys;
mod monomial;
mod owners;
mod pictures;
mod push_down;
mod row_tables;
mod scans;
mod snowflake;
mod spread;
mod thresholds;
mod tree;
mod unrolled;
mod views;

pub(crate) use join::JoinFault;
pub(crate) use owners::Scan;
