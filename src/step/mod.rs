//! Runs one step, on the host or in a container.
