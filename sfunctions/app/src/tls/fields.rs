//! What rules may read of TLS.

crate::field::fields! {
    Tls {
        /// Two bytes, as on the wire.
        TlsVersion: Tls, EITHER;
        TlsSni: Tls, REQUEST;
        /// Empty. The server went from its hello to a change of cipher, without a certificate.
        TlsResumed: Tls, RESPONSE;
        TlsRandom: Tls, EITHER;
        Ja3Hash: Tls | Quic, REQUEST;
        Ja3String: Tls | Quic, REQUEST;
        Ja3sHash: Tls | Quic, RESPONSE;
        Ja3sString: Tls | Quic, RESPONSE;
        Ja4Hash: Tls | Quic, REQUEST;
        /// Once for each protocol.
        TlsAlpn: Tls | Quic, EITHER, repeats;
        /// Empty, as are the next three. A rule reads one field, so each pair of states has its own.
        TlsHello: Tls, EITHER;
        TlsKeys: Tls, EITHER;
        TlsClientHelloOrServerKeys: Tls, EITHER;
        TlsClientKeysOrServerHello: Tls, EITHER;
        /// Once for each certificate of the chain, in DER.
        TlsCerts: Tls, EITHER, repeats;
        /// Four bytes.
        TlsCertChainLen: Tls, EITHER;
        TlsCertSubject: Tls, EITHER, repeats;
        TlsCertIssuer: Tls, EITHER;
        TlsCertSerial: Tls, EITHER;
        TlsCertFingerprint: Tls, EITHER;
        /// As `2015-02-12T18:07:27`, in UTC.
        TlsCertNotBefore: Tls, EITHER;
        TlsCertNotAfter: Tls, EITHER;
        /// Empty, as is the next. Each is given if it holds at the packet's time.
        TlsCertValid: Tls, RESPONSE;
        TlsCertExpired: Tls, RESPONSE;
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
