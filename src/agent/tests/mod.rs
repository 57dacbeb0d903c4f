//! The tools, the guard, interventions and drivers. What a model does to a whole release is in evals/cases/agent.

mod cedar;
mod grammar;
mod interventions;
mod memory;
mod model;
mod refusals;
mod specs;
