/** Stores the devices' alerts, and serves them by search, stream, export and Kafka. */
package pass.controller.alerts;
