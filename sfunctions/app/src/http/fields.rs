//! What rules may read of HTTP.

crate::field::fields! {
    Http {
        HttpRequestLine: Http, REQUEST;
        HttpMethod: Http, REQUEST;
        HttpUri: Http, REQUEST;
        HttpUriRaw: Http, REQUEST;
        HttpProtocol: Http, EITHER;
        HttpResponseLine: Http, RESPONSE;
        HttpStatCode: Http, RESPONSE;
        HttpStatMsg: Http, RESPONSE;
        HttpStart: Http, EITHER;
        HttpHeader: Http, EITHER;
        HttpHeaderRaw: Http, EITHER;
        HttpHeaderNames: Http, EITHER;
        /// Once for each header.
        HttpRequestHeader: Http, REQUEST, repeats;
        /// Once for each header.
        HttpResponseHeader: Http, RESPONSE, repeats;
        HttpHost: Http, REQUEST;
        HttpHostRaw: Http, REQUEST;
        HttpUserAgent: Http, REQUEST;
        HttpCookie: Http, EITHER;
        HttpAccept: Http, REQUEST;
        HttpAcceptEnc: Http, REQUEST;
        HttpAcceptLang: Http, REQUEST;
        HttpReferer: Http, REQUEST;
        HttpConnection: Http, EITHER;
        HttpContentLen: Http, EITHER;
        HttpContentType: Http, EITHER;
        HttpContentRange: Http, RESPONSE;
        HttpLocation: Http, RESPONSE;
        HttpServer: Http, RESPONSE;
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
