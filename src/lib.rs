//! A release bot for GitHub Actions: it deploys exactly what a person approved, and keeps the receipt.
//!
//! Each layer imports only from those declared before it.

pub mod support;

pub mod config;

pub mod evidence;

pub mod repo;

pub mod step;

pub mod ledger;

pub mod github;

pub mod stages;

pub mod report;

pub mod release;

pub mod agent;

pub mod cli;
