//! Holds the codec to `protocol/vectors/codec.json`, which the C codec meets too.

use pass_counters::Counter;
use pass_protocol::DropReason;
use pass_protocol::wire::{Error, Metadata, Verdict, Verdicts};
use serde_json::{Map, Value};

fn vectors(member: &str) -> Value {
    let text = include_str!("../../../protocol/vectors/codec.json");
    serde_json::from_str::<Value>(text).unwrap()[member].take()
}

fn bytes(lines: &Value) -> Vec<u8> {
    let lines = lines.as_array().into_iter().flatten().map(|line| line.as_str().unwrap());
    let hex = lines.collect::<String>().replace(' ', "");
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn accepted<T>(vector: &Value, decoded: Result<T, Error>) -> Option<T> {
    let error = decoded.as_ref().err().map(|error| match error {
        Error::Short => "short",
        Error::Foreign(_) => "foreign",
        Error::Range(_) => "range",
        Error::Frame => "frame",
    });
    assert_eq!(error, vector["error"].as_str(), "{}", vector["name"]);
    decoded.ok()
}

/// A field that a vector leaves out is zero.
fn assert_fields(found: impl Iterator<Item = (&'static str, u64)>, wanted: &Value) {
    let found = found.filter(|it| it.1 != 0).map(|(name, value)| (name.into(), value.into()));
    let mut wanted = wanted.as_object().unwrap().clone();
    wanted.retain(|_, value| *value != 0);
    assert_eq!(found.collect::<Map<_, _>>(), wanted);
}

#[test]
fn metadata_meets_its_vectors() {
    for vector in vectors("metadata").as_array().unwrap() {
        let message = bytes(&vector["bytes"]);
        let Some(metadata) = accepted(vector, Metadata::decode(&message)) else { continue };
        assert_fields(metadata.fields(), &vector["fields"]);
        if vector["decodeOnly"] != true {
            assert_eq!(metadata.encode().unwrap(), message[..Metadata::SIZE], "{}", vector["name"]);
        }
    }
}

#[test]
fn batches_meet_their_vectors() {
    for vector in vectors("batches").as_array().unwrap() {
        let message = bytes(&vector["bytes"]);
        let Some(batch) = accepted(vector, Verdicts::decode(&message)) else { continue };
        let wanted = vector["verdicts"].as_array().unwrap();
        assert_eq!((batch.verdicts.len(), batch.frame), (wanted.len(), &*bytes(&vector["frame"])));
        for (verdict, wanted) in batch.verdicts.iter().zip(wanted) {
            assert_fields(verdict.fields(), wanted);
        }
        if vector["decodeOnly"] != true {
            assert_eq!(batch.encode().unwrap(), message, "{}", vector["name"]);
        }
    }
}

#[test]
fn a_damaged_batch_is_refused_or_survives_a_round_trip() {
    for vector in vectors("batches").as_array().unwrap() {
        let message = bytes(&vector["bytes"]);
        for bit in 0..message.len() * 8 {
            let mut damaged = message.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            for batch in (0..=damaged.len()).flat_map(|len| Verdicts::decode(&damaged[..len])) {
                assert_eq!(Verdicts::decode(&batch.encode().unwrap()), Ok(batch));
            }
        }
    }
}

#[test]
fn what_does_not_fit_its_field_is_not_encoded() {
    let metadata = Metadata { fid: 1 << 20, ..Metadata::default() };
    assert_eq!(metadata.encode(), Err(Error::Range("fid")));
    let batch = |count| Verdicts { verdicts: vec![Verdict::default(); count], frame: &[] }.encode();
    assert_eq!(batch(89).map(|message| message.len()), Ok(1472));
    assert_eq!(batch(90), Err(Error::Range("count")));
}

#[test]
fn drop_reasons_keep_their_numbers() {
    for (name, number) in vectors("dropReasons").as_object().unwrap() {
        let reason = DropReason::from_number(number.as_u64().unwrap() as u8).unwrap();
        assert_eq!((reason.description().name, &reason.number().into()), (&**name, number));
    }
    assert_eq!([0, 255].map(DropReason::from_number), [None; 2]);
}
