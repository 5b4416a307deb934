//! The program of an application on Apache Spark, and the fields that `spark-submit` would take as flags.

use firesteel_api::{Role, SparkApplicationSpec, resources};

use super::is_spark_3;
use crate::submission::{Attempt, SpecError};
use firesteel_api::pods::draft::non_empty;

/// Stands for the main file when the main class is in the image already.
const NO_MAIN_FILE: &str = "spark-internal";

/// Settings that only the operator's own machine could make sense of, and what to use in their place.
const SUBMITTER_KEYS: [(&str, &str); 3] = [
    ("spark.kubernetes.driver.pod.featureSteps", "use driver.template or batchScheduler"),
    ("spark.kubernetes.driver.pod.excludedFeatureSteps", "use driver.template"),
    ("spark.kubernetes.kerberos.krb5.path", "use spark.kubernetes.kerberos.krb5.configMapName"),
];

/// What the driver runs. As in Spark, the main file's name decides its language, and `type` does not.
pub(super) struct Program {
    pub main_file: String,
    pub language: Language,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Language {
    Java,
    Python,
    R,
}

impl Program {
    pub fn of(spec: &SparkApplicationSpec) -> Self {
        let main_file = non_empty(&spec.main_application_file).unwrap_or_else(|| NO_MAIN_FILE.to_owned());
        let language = match main_file.rsplit_once('.') {
            Some((_, "py")) => Language::Python,
            Some((_, "R" | "r")) => Language::R,
            _ => Language::Java,
        };
        Self { main_file, language }
    }

    /// With none, the driver takes the one that the jar's manifest names.
    pub fn main_class(&self, spec: &SparkApplicationSpec) -> Option<String> {
        match self.language {
            Language::Java => non_empty(&spec.main_class),
            Language::Python => Some("org.apache.spark.deploy.PythonRunner".to_owned()),
            Language::R => Some("org.apache.spark.deploy.RRunner".to_owned()),
        }
    }
}

/// Sets what the program's kind and its fields imply. It comes before the pods are shaped, whose size depends on it.
pub(in crate::submission) fn prepare(attempt: &mut Attempt) -> Result<(), SpecError> {
    let (spec, program) = (attempt.spec, Program::of(attempt.spec));
    if program.main_file == NO_MAIN_FILE && program.main_class(spec).is_none() {
        return Err(SpecError::Invalid("mainApplicationFile must be set, unless mainClass is in the image".to_owned()));
    }
    if let Some((key, instead)) = SUBMITTER_KEYS.iter().find(|(key, _)| attempt.settings.text(key).is_some()) {
        return Err(SpecError::Invalid(format!("sparkConf {key} needs a spark-submit, and none is run: {instead}")));
    }
    drop_ineffective_settings(attempt);
    add_dependencies(attempt, &program);

    let (resource_type, overhead_factor) = match program.language {
        Language::Java => ("java", resources::DEFAULT_OVERHEAD_FACTOR),
        Language::Python => ("python", resources::NON_JVM_OVERHEAD_FACTOR),
        Language::R => ("r", resources::NON_JVM_OVERHEAD_FACTOR),
    };
    let settings = &mut attempt.settings;
    settings.conf.set(resources::RESOURCE_TYPE, resource_type);
    settings.conf.set_if_missing(resources::OVERHEAD_FACTOR.key(), overhead_factor);
    settings.set("spark.kubernetes.driver.master", &spec.driver.kubernetes_master);
    for role in [Role::Driver, Role::Executor] {
        settings.set(&format!("spark.{role}.extraJavaOptions"), &role.of(spec).java_options);
    }
    match spec.python_version.as_deref() {
        Some("2") => attempt.warnings.push("pythonVersion 2 has no effect: Spark runs only Python 3".to_owned()),
        Some("3") => drop(settings.conf.set_if_missing("spark.kubernetes.pyspark.pythonVersion", 3)),
        _ => {}
    }
    if program.language != Language::Java && non_empty(&spec.main_class).is_some() {
        attempt.warnings.push("mainClass has no effect: the main file is a script".to_owned());
    }
    Ok(())
}

fn drop_ineffective_settings(attempt: &mut Attempt) {
    let is_spark_3 = is_spark_3(attempt.spec);
    let reason = |key: &str| match key {
        "spark.kubernetes.driver.podTemplateFile" => Some("use driver.template"),
        "spark.kubernetes.executor.podTemplateFile" => Some("use executor.template"),
        "spark.driver.minMemoryOverhead" | "spark.executor.minMemoryOverhead" if is_spark_3 => Some("it needs Spark 4"),
        _ if !key.starts_with("spark.") => Some("Spark takes only keys that begin with \"spark.\""),
        _ => None,
    };
    let conf = &mut attempt.settings.conf;
    let dropped: Vec<_> = conf.iter().filter_map(|(key, _)| Some((key.to_owned(), reason(key)?))).collect();
    for (key, reason) in dropped {
        conf.remove(&key);
        attempt.warnings.push(format!("sparkConf {key} has no effect: {reason}"));
    }
}

/// As with `spark-submit`'s flags, a list in `deps` replaces the setting of the same meaning.
fn add_dependencies(attempt: &mut Attempt, program: &Program) {
    let (deps, settings) = (&attempt.spec.deps, &mut attempt.settings);
    let lists = [
        ("spark.jars", &deps.jars),
        ("spark.files", &deps.files),
        ("spark.submit.pyFiles", &deps.py_files),
        ("spark.archives", &deps.archives),
        ("spark.jars.packages", &deps.packages),
        ("spark.jars.excludes", &deps.exclude_packages),
        ("spark.jars.repositories", &deps.repositories),
    ];
    for (key, list) in lists {
        settings.set_list(key, list);
    }
    if program.language == Language::Java && program.main_file != NO_MAIN_FILE {
        let jars: Vec<String> = settings.text("spark.jars").into_iter().chain([program.main_file.clone()]).collect();
        settings.conf.set("spark.jars", jars.join(","));
    }
}
