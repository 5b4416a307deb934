//! What a pod asks of a scheduler, by Kubernetes' arithmetic.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, Pod};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::submission::SpecError;

/// Amounts by the name of their resource, in thousandths.
#[derive(Clone, Debug, Default)]
pub(super) struct Requests(BTreeMap<String, u128>);

impl Requests {
    /// The most that `pod` needs at any one time.
    pub fn of(pod: &Pod) -> Result<Self, SpecError> {
        let (mut running, mut peak) = (Self::default(), Self::default());
        let Some(spec) = &pod.spec else { return Ok(running) };
        for container in spec.init_containers.iter().flatten() {
            let needed = running.clone().plus(&Self::of_container(container)?, 1);
            peak.raise_to(&needed);
            // Such an init container is a sidecar, and runs beside all that follow it.
            if container.restart_policy.as_deref() == Some("Always") {
                running = needed;
            }
        }
        for container in &spec.containers {
            running = running.plus(&Self::of_container(container)?, 1);
        }
        peak.raise_to(&running);
        Ok(peak.plus(&Self::parse(spec.overhead.iter().flatten(), "the pod's overhead")?, 1))
    }

    /// A limit with no request stands for the request too.
    fn of_container(container: &Container) -> Result<Self, SpecError> {
        let amounts = container.resources.iter().flat_map(|all| all.limits.iter().chain(&all.requests)).flatten();
        Self::parse(amounts, &format!("container {}", container.name))
    }

    fn parse<'a>(amounts: impl Iterator<Item = (&'a String, &'a Quantity)>, owner: &str) -> Result<Self, SpecError> {
        let parsed = amounts.map(|(name, Quantity(text))| match thousandths(text) {
            Some(amount) => Ok((name.clone(), amount)),
            None => {
                Err(SpecError::Invalid(format!("{name} of {owner} is {text:?}, not a quantity such as 500m or 2Gi")))
            }
        });
        parsed.collect::<Result<_, _>>().map(Self)
    }

    /// These amounts and `times` those of `other`.
    pub fn plus(mut self, other: &Self, times: u32) -> Self {
        for (name, amount) in other.0.iter().filter(|_| times > 0) {
            let total = self.0.entry(name.clone()).or_default();
            *total = total.saturating_add(amount.saturating_mul(times.into()));
        }
        self
    }

    fn raise_to(&mut self, other: &Self) {
        for (name, &amount) in &other.0 {
            let own = self.0.entry(name.clone()).or_default();
            *own = amount.max(*own);
        }
    }

    /// The amounts as a resource list.
    pub fn quantities(&self) -> BTreeMap<String, Quantity> {
        const MIB: u128 = 1000 << 20;
        let text = |amount: u128| match amount {
            _ if amount > 0 && amount.is_multiple_of(MIB) => format!("{}Mi", amount / MIB),
            _ if amount.is_multiple_of(1000) => (amount / 1000).to_string(),
            _ => format!("{amount}m"),
        };
        self.0.iter().map(|(name, &amount)| (name.clone(), Quantity(text(amount)))).collect()
    }
}

/// Reads a quantity exactly, and rounds it up to thousandths as the API server does.
fn thousandths(text: &str) -> Option<u128> {
    let text = text.trim().trim_start_matches('+');
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let place = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|index| index as i32);
    let (power_of_two, power_of_ten) = if let Some(index) = place(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        (10 * (index + 1), 0)
    } else if let Some(index) = place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        (0, 3 * (index - 3))
    } else {
        (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into())
    };
    let digits = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(1 << power_of_two)?;
    let shift = power_of_ten + 3 - i32::try_from(fraction.len()).ok()?;
    let scale = 10u128.checked_pow(shift.unsigned_abs())?;
    if shift < 0 { Some(digits.div_ceil(scale)) } else { digits.checked_mul(scale) }
}
