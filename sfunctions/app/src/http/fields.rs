//! What rules may read of HTTP.

crate::field::fields! {
    Http {
        HttpRequestLine: Http | Http2, REQUEST;
        HttpMethod: Http | Http2, REQUEST;
        HttpUri: Http | Http2, REQUEST;
        HttpUriRaw: Http | Http2, REQUEST;
        HttpProtocol: Http | Http2, EITHER;
        HttpResponseLine: Http | Http2, RESPONSE;
        HttpStatCode: Http | Http2, RESPONSE;
        HttpStatMsg: Http, RESPONSE;
        HttpStart: Http, EITHER;
        HttpHeader: Http | Http2, EITHER;
        HttpHeaderRaw: Http | Http2, EITHER;
        HttpHeaderNames: Http | Http2, EITHER;
        /// Once for each header.
        HttpRequestHeader: Http | Http2, REQUEST, repeats;
        /// Once for each header.
        HttpResponseHeader: Http | Http2, RESPONSE, repeats;
        HttpHost: Http | Http2, REQUEST;
        HttpHostRaw: Http | Http2, REQUEST;
        HttpUserAgent: Http | Http2, REQUEST;
        HttpCookie: Http | Http2, EITHER;
        HttpAccept: Http | Http2, REQUEST;
        HttpAcceptEnc: Http | Http2, REQUEST;
        HttpAcceptLang: Http | Http2, REQUEST;
        HttpReferer: Http | Http2, REQUEST;
        HttpConnection: Http | Http2, EITHER;
        HttpContentLen: Http | Http2, EITHER;
        HttpContentType: Http | Http2, EITHER;
        HttpContentRange: Http | Http2, RESPONSE;
        HttpLocation: Http | Http2, RESPONSE;
        HttpServer: Http | Http2, RESPONSE;
    }
    events of Http {
        HttpMissingHostHeader: "missing_host_header";
        HttpHostHeaderAmbiguous: "host_header_ambiguous";
        HttpRequestHeaderHostInvalid: "request_header_host_invalid";
        HttpRequestUriHostInvalid: "request_uri_host_invalid";
        HttpMethodDelimNonCompliant: "method_delim_non_compliant";
        HttpRequestLineLeadingWhitespace: "request_line_leading_whitespace";
        HttpRequestAuthUnrecognized: "request_auth_unrecognized";
        HttpRequestFieldMissingColon: "request_field_missing_colon";
        HttpResponseFieldMissingColon: "response_field_missing_colon";
        HttpRequestHeaderInvalid: "request_header_invalid";
        HttpResponseHeaderInvalid: "response_header_invalid";
        HttpInvalidRequestFieldFolding: "invalid_request_field_folding";
        HttpInvalidResponseFieldFolding: "invalid_response_field_folding";
        HttpRequestFieldTooLong: "request_field_too_long";
        HttpResponseFieldTooLong: "response_field_too_long";
        HttpInvalidTransferEncodingValueInRequest: "invalid_transfer_encoding_value_in_request";
        HttpResponseAbnormalTransferEncoding: "response_abnormal_transfer_encoding";
        HttpResponseChunkedOldProto: "response_chunked_old_proto";
        HttpInvalidContentLengthFieldInRequest: "invalid_content_length_field_in_request";
        HttpInvalidContentLengthFieldInResponse: "invalid_content_length_field_in_response";
        HttpDuplicateContentLengthFieldInRequest: "duplicate_content_length_field_in_request";
        HttpDuplicateContentLengthFieldInResponse: "duplicate_content_length_field_in_response";
        HttpRequestChunkExtension: "request_chunk_extension";
        HttpInvalidRequestChunkLen: "invalid_request_chunk_len";
        HttpInvalidResponseChunkLen: "invalid_response_chunk_len";
        HttpResponseInvalidProtocol: "response_invalid_protocol";
        HttpResponseInvalidStatus: "response_invalid_status";
        HttpUnableToMatchResponseToRequest: "unable_to_match_response_to_request";
        HttpAbnormalCeHeader: "abnormal_ce_header";
        HttpTooManyEncodingLayers: "too_many_encoding_layers";
    }
    frames of Http {
        HttpRequestFrame: "request";
        HttpResponseFrame: "response";
    }
}
