use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{JoinType, LogicalPlan};
use datafusion::prelude::SessionContext;

use super::analyze;

/// What makes these queries fast is up to the optimizer, which needs plain comparisons to work with.
#[test]
fn every_join_of_tpch_gets_keys_and_no_needless_outer_join_is_left() {
    let dir = tempfile::tempdir().unwrap();
    firesteel_tpch::generate(dir.path(), 0.001).unwrap();
    let views = firesteel_tpch::views(dir.path()).join(";");
    for number in firesteel_tpch::QUERIES {
        let script = format!(
            "{views}; {}",
            firesteel_tpch::query(number, 0.001, firesteel_tpch::Parameters::Validation).unwrap()
        );
        let plan = SessionContext::new().state().optimize(&analyze(&script).unwrap().unwrap().plan).unwrap();
        let check = |node: &LogicalPlan| {
            if let LogicalPlan::Join(join) = node {
                assert!(!join.on.is_empty(), "query {number}:\n{plan}");
                assert!(join.join_type != JoinType::Left || number == 13, "query {number}:\n{plan}");
            }
            Ok(TreeNodeRecursion::Continue)
        };
        plan.apply(check).unwrap();
    }
}
