//! The rules as text.

use itertools::Itertools;
use rw_rewrites::catalogue;

#[test]
fn each_rule_has_its_own_name_and_says_what_it_is_for() {
    assert!(catalogue().iter().map(|rule| rule.name()).all_unique());
    for rule in catalogue() {
        assert!(rule.summary().ends_with('.') && !rule.summary().starts_with("Built"), "{}", rule.name());
        assert!(rule.text.starts_with(&format!("rule {}(", rule.name())), "{}", rule.text);
    }
}
