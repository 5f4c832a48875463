import type { ComponentType } from "preact";
import type { Me } from "../api/types";
import { Alerts } from "../pages/alerts/Alerts";
import { Devices } from "../pages/devices/Devices";
import { Overview } from "../pages/overview/Overview";
import { Planner } from "../pages/planner/Planner";
import { Policies } from "../pages/policies/Policies";
import { Rules } from "../pages/rules/Rules";
import { Trace } from "../pages/Trace";
import { Access } from "../pages/tenants/Access";
import { Tenants } from "../pages/tenants/Tenants";
import type { IconName } from "../ui/Icon";

export interface PageEntry {
  /** In the address, and of its icon. */
  name: IconName;
  title: string;
  /** After "g". */
  key: string;
  view: ComponentType;
  isOperators?: boolean;
}

const PAGES: PageEntry[] = [
  { name: "overview", title: "Overview", key: "o", view: Overview },
  { name: "alerts", title: "Alerts", key: "a", view: Alerts },
  { name: "policies", title: "Policies", key: "p", view: Policies },
  { name: "rules", title: "Rules", key: "r", view: Rules },
  { name: "trace", title: "Trace", key: "t", view: Trace },
  { name: "access", title: "Access", key: "x", view: Access },
  { name: "devices", title: "Devices", key: "d", view: Devices, isOperators: true },
  { name: "tenants", title: "Tenants", key: "n", view: Tenants, isOperators: true },
  { name: "planner", title: "Planner", key: "c", view: Planner, isOperators: true },
];

export const pagesFor = (me: Me) => PAGES.filter((page) => !page.isOperators || !me.tenant);
