//! The fields of a snapshot that need help on their way through JSON to another process.
//!
//! A template travels without its source text and its inner functions, which the optimiser never reads.

/// A shared value, which arrives as a copy.
pub mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize + ?Sized, S: Serializer>(value: &Arc<T>, to: S) -> Result<S::Ok, S::Error> {
        T::serialize(value, to)
    }

    pub fn deserialize<'de, T: ?Sized, D: Deserializer<'de>>(from: D) -> Result<Arc<T>, D::Error>
    where
        Box<T>: Deserialize<'de>,
    {
        Box::deserialize(from).map(Arc::from)
    }
}

/// A map whose keys are not strings.
pub mod pairs {
    use std::hash::Hash;

    use rustc_hash::FxHashMap;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &FxHashMap<K, V>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub fn deserialize<'de, K, V, D>(from: D) -> Result<FxHashMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Eq + Hash,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Vec::deserialize(from).map(FxHashMap::from_iter)
    }
}

/// The table of profiles, which are shared.
pub mod profiles {
    use std::sync::Arc;

    use rustc_hash::FxHashMap;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::feedback::FunctionId;
    use crate::snapshot::Profile;

    type Profiles = FxHashMap<(FunctionId,), Option<Arc<Profile>>>;

    pub fn serialize<S: Serializer>(profiles: &Profiles, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(profiles.iter().map(|(function, profile)| (function, profile.as_deref())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Profiles, D::Error> {
        let profiles = Vec::<(_, Option<Profile>)>::deserialize(from)?;
        Ok(profiles.into_iter().map(|(function, profile)| (function, profile.map(Arc::new))).collect())
    }
}

/// A double, by its bits: JSON has neither NaN nor the infinities.
pub mod bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &f64, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(number.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        u64::deserialize(from).map(f64::from_bits)
    }
}

/// A part of a text, which arrives without the text.
pub mod range_alone {
    use std::ops::Range;
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>((_, range): &(Arc<str>, Range<usize>), to: S) -> Result<S::Ok, S::Error> {
        range.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<(Arc<str>, Range<usize>), D::Error> {
        Ok((Arc::default(), Range::deserialize(from)?))
    }
}
