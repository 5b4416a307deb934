use firesteel_api::crd;

#[test]
fn the_checked_in_definition_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../crds/sparkapplications.yaml");
    assert!(
        std::fs::read_to_string(path).unwrap() == crd::yaml(),
        "crds/ is out of date. Run: cargo run --bin firesteel-operator -- crds >crds/sparkapplications.yaml \
         && manifests/generate"
    );
}

#[test]
fn the_definition_fits_in_the_annotation_of_kubectl_apply() {
    let size = crd::spark_application().to_string().len();
    assert!(size < 262_144 * 9 / 10, "{size} bytes");
}

#[test]
fn names_and_columns_are_kubeflows() {
    let crd = crd::spark_application();
    assert_eq!(crd["metadata"]["name"], "sparkapplications.sparkoperator.k8s.io");
    assert_eq!(crd["spec"]["names"]["shortNames"][0], "sparkapp");
    let columns = crd["spec"]["versions"][0]["additionalPrinterColumns"].as_array().unwrap();
    let columns: Vec<_> = columns.iter().map(|column| column["name"].as_str().unwrap()).collect();
    assert_eq!(columns, ["Suspend", "Status", "Attempts", "Start", "Finish", "Age"]);
}

#[test]
fn only_the_type_is_required() {
    let crd = crd::spark_application();
    let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    assert_eq!(spec["required"], serde_json::json!(["type"]));
}

/// A field that keeps unknown content would hide typos, and could nest deeper than the operator can decode.
#[test]
fn every_field_has_a_schema() {
    assert!(!crd::spark_application().to_string().contains("x-kubernetes-preserve-unknown-fields"));
}
