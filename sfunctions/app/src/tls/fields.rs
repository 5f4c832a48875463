//! What rules may read of TLS.

crate::field::fields! {
    Tls {
        /// Two bytes, as on the wire.
        TlsVersion: Tls, EITHER;
        TlsSni: Tls, REQUEST;
        /// Empty. The server went from its hello to a change of cipher, without a certificate.
        TlsResumed: Tls, RESPONSE;
        TlsRandom: Tls, EITHER;
        Ja3Hash: Tls, REQUEST;
        Ja3String: Tls, REQUEST;
        Ja3sHash: Tls, RESPONSE;
        Ja3sString: Tls, RESPONSE;
        /// Once for each certificate of the chain, in DER.
        TlsCerts: Tls, EITHER, repeats;
        /// Four bytes.
        TlsCertChainLen: Tls, EITHER;
        TlsCertSubject: Tls, EITHER, repeats;
        TlsCertIssuer: Tls, EITHER;
        TlsCertSerial: Tls, EITHER;
        TlsCertFingerprint: Tls, EITHER;
    }
    events of Tls {
        TlsInvalidRecordType: "invalid_record_type";
        TlsInvalidRecordVersion: "invalid_record_version";
        TlsInvalidRecordLength: "invalid_record_length";
        TlsInvalidHello: "invalid_handshake_message";
        TlsInvalidCertificate: "invalid_certificate";
        TlsHeartbeat: "heartbeat_message";
        TlsInvalidHeartbeat: "invalid_heartbeat_message";
        /// It claims more payload than its record has.
        TlsOverflowHeartbeat: "overflow_heartbeat_message";
    }
    frames of Tls {
        TlsPdu: "pdu";
        TlsHeaderFrame: "hdr";
        TlsDataFrame: "data";
        TlsAlertFrame: "alert";
        TlsHeartbeatFrame: "heartbeat";
    }
}
