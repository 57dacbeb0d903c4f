//! The ten tools, the guard before them, and the drivers that call them.
