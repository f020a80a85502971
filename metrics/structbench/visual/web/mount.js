// Puts a compiled reply on the page. Whatever goes wrong is reported as an uncaught error.
(() => {
  const root = () => document.getElementById("root") ?? document.body.appendChild(document.createElement("div"));

  // Runs CommonJS. `patches` replaces members of the packages that the code may import.
  function run(script, patches = {}) {
    const module = { exports: {} };
    const require = (name) => {
      if (/\.(css|scss|less)$|^zone\.js|^@angular\/compiler$/.test(name)) return {};
      const found = window.structbenchModules[name];
      if (!found) throw new Error(`the package "${name}" is not available`);
      return { __esModule: true, default: found, ...found, ...patches[name] };
    };
    new Function("require", "module", "exports", script)(require, module, module.exports);
    return module;
  }

  // The names that replies use without importing them.
  function predeclare(library, pattern) {
    for (const name of Object.keys(library)) if (pattern.test(name)) window[name] = library[name];
  }

  function svg({ code }) {
    const parsed = new DOMParser().parseFromString(code, "image/svg+xml");
    const problem = parsed.querySelector("parsererror");
    if (problem) throw new Error(`the SVG is not well formed: ${(problem.querySelector("div") ?? problem).textContent}`);
    if (!parsed.querySelector("svg")) throw new Error("there is no <svg> element");
  }

  async function vega({ code }) {
    // Vega logs a failure in its dataflow instead of throwing it.
    console.error = (...parts) => reportError(new Error(parts.join(" ")));
    if (/\bvegaEmbed\s*\(/.test(code)) {
      root().innerHTML = '<div id="vis"></div><div id="view"></div>';
      return new Function(code)();
    }
    let spec;
    try {
      spec = JSON.parse(code);
    } catch {
      spec = new Function(`return (${code}\n)`)();
    }
    if (typeof spec !== "object") throw new Error("a Vega specification must be an object");
    const lite = ["mark", "layer", "facet", "repeat", "concat", "hconcat", "vconcat"].some((key) => key in spec);
    await vegaEmbed(root(), spec, { actions: false, renderer: "svg", mode: lite ? "vega-lite" : "vega" });
  }

  async function mermaidDiagram({ code }) {
    mermaid.initialize({ startOnLoad: false, securityLevel: "loose" });
    root().innerHTML = (await mermaid.render("diagram", code)).svg;
  }

  function react({ script }) {
    predeclare(React, /^use[A-Z]|^(Fragment|Component|createContext|memo|forwardRef)$/);
    const { createRoot } = ReactDOM;
    let mounted = false;
    const ownRoot = (container) => ((mounted = true), createRoot(container ?? root()));
    const mounting = { createRoot: ownRoot, render: (element, container) => ownRoot(container).render(element) };
    Object.assign(ReactDOM, mounting);
    const patch = { ...mounting, default: ReactDOM };
    const { exports, locals } = run(script, { "react-dom": patch, "react-dom/client": patch });
    if (mounted) return;
    const isComponent = (value) => typeof value === "function" || /memo|forward_ref/.test(value?.$$typeof?.description);
    const choices = [exports.default, exports, exports.App, locals.App, ...Object.values({ ...locals, ...exports }).reverse()];
    const App = choices.find(isComponent);
    if (!App) throw new Error("the code defines no component");
    ReactDOM.flushSync(() => createRoot(root()).render(React.createElement(App)));
  }

  function vue({ script, template, scope, css }) {
    predeclare(Vue, /^(ref|reactive|computed|watch|watchEffect|nextTick|defineComponent|on[A-Z]\w+)$/);
    document.head.appendChild(document.createElement("style")).textContent = css ?? "";
    const exported = run(script).exports.default;
    if (document.querySelector("[data-v-app]")) return;
    if (!exported && !template) throw new Error("the code defines no component");
    const component = { ...exported, ...(template && run(template).exports), __scopeId: scope ?? undefined };
    const app = Vue.createApp(component);
    app.config.errorHandler = (error) => reportError(error);
    app.mount(root());
  }

  // The reply's own modules and bootstrap calls are noted, then replaced by one module that declares everything.
  async function angular({ script }) {
    const library = (name) => window.structbenchModules[`@angular/${name}`];
    const core = library("core");
    const found = { declarations: [], imports: [], providers: [], bootstrap: [] };
    const components = [];
    const declaring = (kind) => (given = {}) => (type) => {
      const { templateUrl, styleUrls, styleUrl, ...settings } = given;
      if (templateUrl && !settings.template) throw new Error(`the template must be inline, not in ${templateUrl}`);
      settings.standalone ||= Boolean(settings.imports);
      found[settings.standalone ? "imports" : "declarations"].push(type);
      if (kind === "Component") components.push({ type, ...settings });
      return core[kind](settings)(type);
    };
    const noteModule = (settings = {}) => (type) => {
      for (const key of ["providers", "bootstrap"]) found[key].push(...(settings[key] ?? []));
      found.imports.push(...(settings.imports ?? []).filter((item) => item.ɵmod || item.ngModule));
      return type;
    };
    const noteRoot = async (type, settings) => noteModule({ bootstrap: [type], ...settings })();
    const decorators = { Component: declaring("Component"), Directive: declaring("Directive"), Pipe: declaring("Pipe") };
    run(script, {
      "@angular/core": { ...decorators, NgModule: noteModule, enableProdMode() {} },
      "@angular/platform-browser": { bootstrapApplication: noteRoot },
      "@angular/platform-browser-dynamic": { platformBrowserDynamic: () => ({ bootstrapModule: async () => {} }) },
    });

    const unused = ({ selector }) => !components.some(({ template }) => template?.includes(`<${selector}`));
    const top = components.find(({ selector }) => selector === "app-root") ?? components.find(unused) ?? components[0];
    const Root = found.bootstrap[0] ?? top?.type;
    if (!Root) throw new Error("the code defines no component");
    const { FormsModule, ReactiveFormsModule } = library("forms");
    const Host = core.NgModule({
      declarations: found.declarations,
      imports: [library("platform-browser/animations").NoopAnimationsModule, FormsModule, ReactiveFormsModule, ...found.imports],
      providers: [...found.providers, { provide: core.ErrorHandler, useValue: { handleError: (error) => reportError(error) } }],
    })(class {
      ngDoBootstrap(application) {
        application.bootstrap(Root, root());
      }
    });
    await library("platform-browser-dynamic").platformBrowserDynamic().bootstrapModule(Host);
  }

  const formats = { svg, vega, mermaid: mermaidDiagram, react, vue, angular };
  structbench.mount = (language, job) => {
    structbench.ready = (async () => formats[language](job))().catch((error) =>
      reportError(error instanceof Error ? error : new Error(error?.message ?? String(error))));
  };
})();
