// Bundles the pinned packages into one script for each format. Run once, by `structbench doctor --install`.
import { copyFileSync } from "node:fs";
import { build } from "esbuild";

// Lets a reply import these packages by name.
const offer = (...names) =>
  names.map((name, i) => `import * as m${i} from "${name}";`).join("") +
  `window.structbenchModules = {${names.map((name, i) => `"${name}": m${i}`).join(",")}};`;

const entries = {
  react:
    offer("react", "react-dom", "react-dom/client", "prop-types") +
    `window.React = m0.default; window.ReactDOM = m1.default; window.PropTypes = m3.default;
     m1.default.__SECRET_INTERNALS_DO_NOT_USE_OR_YOU_WILL_BE_FIRED.usingClientEntryPoint = true;`,
  vue: `import * as Vue from "vue/dist/vue.esm-bundler.js"; window.Vue = Vue; window.structbenchModules = { vue: Vue };`,
  angular:
    `import "reflect-metadata"; import "zone.js"; import "@angular/compiler";` +
    offer(
      ...["core", "common", "common/http", "forms", "router", "animations", "platform-browser",
        "platform-browser/animations", "platform-browser-dynamic"].map((name) => `@angular/${name}`),
      "rxjs", "rxjs/operators",
    ),
  vega: `import * as vega from "vega"; import * as vegaLite from "vega-lite"; import vegaEmbed from "vega-embed";
    Object.assign(window, { vega, vegaLite, vegaEmbed });`,
  compilers: `import ts from "typescript"; import * as sfc from "@vue/compiler-sfc/dist/compiler-sfc.esm-browser.js";
    Object.assign(window, { ts, sfc });`,
};

for (const [name, contents] of Object.entries(entries)) {
  await build({
    stdin: { contents, resolveDir: "." },
    outfile: `bundles/${name}.js`,
    bundle: true,
    minifyWhitespace: true,
    minifySyntax: true,
    target: "es2022",
    // zone.js cannot follow native async functions.
    supported: name === "angular" ? { "async-await": false } : {},
    define: {
      "process.env.NODE_ENV": '"development"',
      __VUE_OPTIONS_API__: "true",
      __VUE_PROD_DEVTOOLS__: "false",
      __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: "false",
    },
    logLevel: "error",
  });
}
copyFileSync("node_modules/mermaid/dist/mermaid.min.js", "bundles/mermaid.js");
