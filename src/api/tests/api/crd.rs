use firesteel_api::crd;

#[test]
fn the_checked_in_definitions_are_current() {
    for (name, text) in crd::files() {
        let path = format!("{}/../../crds/{name}", env!("CARGO_MANIFEST_DIR"));
        assert!(
            std::fs::read_to_string(path).unwrap() == text,
            "crds/{name} is out of date. Run: cargo run --bin firesteel-operator -- crds --output-dir crds \
             && manifests/generate"
        );
    }
}

#[test]
fn report_31_the_definition_fits_in_the_annotation_of_kubectl_apply() {
    for crd in [crd::spark_application(), crd::scheduled_spark_application(), crd::spark_connect()] {
        let size = crd.to_string().len();
        assert!(size < 262_144 * 9 / 10, "{}: {size} bytes", crd["metadata"]["name"]);
    }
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

/// A field that keeps unknown content hides typos.
#[test]
fn every_field_but_the_two_pod_templates_has_a_schema() {
    for (name, text) in crd::files() {
        assert_eq!(text.matches("x-kubernetes-preserve-unknown-fields").count(), 2, "{name}");
    }
}
