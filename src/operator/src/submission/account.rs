//! A service account for a driver in a namespace that lacks the default one.

use firesteel_api::names;
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject};

use super::child_metadata;
use crate::application::Application;

/// All that a native driver does with pods. The chart gives the default account the same.
pub const DRIVER_POD_VERBS: [&str; 5] = ["get", "list", "watch", "create", "delete"];

/// An account for one application's driver. It is deleted with the application.
#[derive(Clone, Debug)]
pub struct OwnAccount {
    pub name: String,
    pub role: Role,
    pub binding: RoleBinding,
    pub account: ServiceAccount,
}

/// The account that the operator makes for `app`, where it is allowed to.
pub fn own_account(app: &Application) -> OwnAccount {
    let name = names::own_service_account(app.name(), app.uid());
    let metadata = child_metadata(app, &name);
    let rule = |resource: &str, verbs: &[&str]| PolicyRule {
        api_groups: Some(vec![String::new()]),
        resources: Some(vec![resource.to_owned()]),
        verbs: verbs.iter().map(|&verb| verb.to_owned()).collect(),
        ..PolicyRule::default()
    };
    let subject = Subject {
        kind: "ServiceAccount".to_owned(),
        name: name.clone(),
        namespace: metadata.namespace.clone(),
        api_group: None,
    };
    let role_ref = RoleRef {
        api_group: Some("rbac.authorization.k8s.io".to_owned()),
        kind: "Role".to_owned(),
        name: name.clone(),
    };
    OwnAccount {
        name,
        role: Role {
            metadata: metadata.clone(),
            rules: Some(vec![rule("pods", &DRIVER_POD_VERBS), rule("events", &["create"])]),
        },
        binding: RoleBinding { metadata: metadata.clone(), role_ref, subjects: Some(vec![subject]) },
        account: ServiceAccount { metadata, ..ServiceAccount::default() },
    }
}

/// What to tell the user when `namespace` lacks the default `account` and the operator may not make one.
pub fn account_instructions(namespace: &str, account: &str) -> String {
    let (kubectl, verbs) = (format!("kubectl -n {namespace} create"), DRIVER_POD_VERBS.join(","));
    format!(
        "namespace {namespace} has no service account {account}, which the driver needs to start executors. \
         Add the namespace to the chart's spark.jobNamespaces, or set driver.serviceAccount, or run: \
         `{kubectl} serviceaccount {account} && \
         {kubectl} role {account} --resource=pods --verb={verbs} && \
         {kubectl} rolebinding {account} --role={account} --serviceaccount={namespace}:{account}`. \
         Then delete the application and apply it again"
    )
}
