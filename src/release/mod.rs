//! One release: its state machine, grant, handover and reports.
