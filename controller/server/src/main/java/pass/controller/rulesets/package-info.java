/**
 * Shared rule sets and tenants' own rules: uploads, feeds, and the engine's result for each rule.
 */
package pass.controller.rulesets;
