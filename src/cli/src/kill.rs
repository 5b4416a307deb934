//! `firesteel kill`.

use clap::ArgAction;
use firesteel_operator::application::Application;
use futures::future::join_all;
use kube::api::DeleteParams;
use kube::runtime::wait::{await_condition, conditions};
use serde_json::json;

use crate::cluster::{Cluster, Flags, application_name};
use crate::output::print;

#[derive(clap::Args)]
pub struct Kill {
    /// The applications
    #[arg(value_name = "NAME", required = true, value_parser = application_name)]
    names: Vec<String>,

    /// Whether to wait until each driver has stopped
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    wait: bool,

    #[command(flatten)]
    flags: Flags,
}

impl Kill {
    /// One that fails does not spare the others.
    pub async fn run(self) -> anyhow::Result<()> {
        let cluster = self.flags.connect().await?;
        let outcomes = join_all(self.names.iter().map(|name| self.kill(&cluster, name))).await;
        let errors: Vec<_> = outcomes.into_iter().filter_map(|outcome| Some(format!("{:#}", outcome.err()?))).collect();
        anyhow::ensure!(errors.is_empty(), errors.join("\nerror: "));
        Ok(())
    }

    async fn kill(&self, cluster: &Cluster, name: &str) -> anyhow::Result<()> {
        let api = cluster.api::<Application>();
        // In the foreground, the application stays for as long as its driver.
        let remains = match api.delete(name, &DeleteParams::foreground()).await {
            Err(kube::Error::Api(status)) if status.is_not_found() && status.message.contains(name) => {
                return Err(cluster.no_such_application(name).await);
            }
            deleted => deleted.map_err(|error| cluster.explain(error))?.left(),
        };
        if let Some(app) = remains.filter(|_| self.wait) {
            await_condition(api, name, conditions::is_deleted(app.uid())).await?;
        }
        match self.flags.output {
            Some(output) => output.print(&json!({ "name": name, "namespace": cluster.namespace, "deleted": true })),
            None => print(format!("{name} deleted")),
        }
    }
}
