// The lead's page: its heading, and the section that the address names.

import { counted } from "../../counted.js";
import { el, replace } from "../../dom.js";
import { hashOf, leadKeyOf, Routes } from "../link.js";
import { heading } from "../parts.js";
import { modeName } from "../words.js";
import { auditSection } from "./audit.js";
import { behindBlind } from "./blind.js";
import { caseSection } from "./case_page.js";
import { casesSection } from "./cases.js";
import { classSection } from "./class.js";
import { overviewSection } from "./overview.js";
import { resultsSection } from "./results.js";

const SECTIONS = {
  overview: overviewSection,
  cases: casesSection,
  results: behindBlind((body, lead) =>
    (lead.session.mode === "teaching" ? classSection : resultsSection)(body, lead),
  ),
  case: behindBlind(caseSection),
  audit: behindBlind(auditSection),
};
const TITLES = { overview: "Overview", cases: "Cases", results: "Results", audit: "Audit trail" };

export async function leadPage(page, key, [wanted, ...rest], signal) {
  const name = Object.hasOwn(SECTIONS, wanted) ? wanted : "overview";
  const routes = new Routes("lead", key);
  const session = await routes.get("session");
  leadKeyOf(key).value = key;
  /** What every section works with. They keep `session` up to date. */
  const lead = {
    key,
    routes,
    session,
    signal,
    results: new Routes("results", key),
    hash: (...to) => hashOf("lead", key, ...to),
  };
  const current = name === "case" ? "results" : name;
  const links = Object.entries(TITLES).map(([to, title]) =>
    el("a", { href: lead.hash(to), ariaCurrent: to === current ? "page" : null }, title),
  );
  const body = el("div", { className: "rv-section" });
  const made = new Date(session.created).toLocaleDateString("en", { dateStyle: "medium" });
  const facts = [
    modeName(session.mode),
    counted(session.cases.length, "case"),
    made,
    `Model ${session.model_version}`,
  ];
  replace(
    page,
    el(
      "header",
      { className: "rv-header" },
      heading(session.name, ...facts),
      el("nav", { className: "rv-sections", ariaLabel: "Session" }, links),
    ),
    body,
  );
  await SECTIONS[name](body, lead, ...rest);
}
