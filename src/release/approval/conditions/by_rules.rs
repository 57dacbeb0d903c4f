//! Decides whether `by: rules` grants a plan with no person.

/// What decides whether a plan needs a person.
#[derive(Debug, Clone, Copy, Default)]
pub struct PlanTraits {
    /// Whether the merged configuration names a model, which then drives every plan.
    pub has_configured_model: bool,
    /// Whether the plan holds a model's words.
    pub quotes_model: bool,
    pub is_restore: bool,
    pub overrides_freeze: bool,
    /// Whether its verdict, or any of its findings, is other than ALLOW.
    pub has_findings: bool,
    /// Whether it says that a rollback which should be possible is not. A true plan has a finding for that.
    pub has_lost_rollback: bool,
}

/// Says why a plan needs a person, if it does. The words complete the sentence "It needs a person, because".
pub fn why_a_person(plan: PlanTraits) -> Option<&'static str> {
    if plan.has_configured_model || plan.quotes_model {
        Some("a model drove it")
    } else if plan.is_restore {
        Some("it is a restore, which runs no gates")
    } else if plan.overrides_freeze {
        Some("it overrides a freeze")
    } else if plan.has_findings || plan.has_lost_rollback {
        Some("it has findings to review")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plan_with_nothing_to_see_needs_nobody() {
        let clean = PlanTraits::default();
        assert_eq!(why_a_person(clean), None);
        for (plan, why) in [
            (PlanTraits { has_configured_model: true, ..clean }, "a model"),
            (PlanTraits { quotes_model: true, ..clean }, "a model"),
            (PlanTraits { is_restore: true, ..clean }, "a restore"),
            (PlanTraits { overrides_freeze: true, ..clean }, "a freeze"),
            (PlanTraits { has_findings: true, ..clean }, "findings"),
            (PlanTraits { has_lost_rollback: true, ..clean }, "findings"),
        ] {
            assert!(why_a_person(plan).is_some_and(|words| words.contains(why)), "{plan:?}");
        }
    }
}
