// Turns React, Vue and Angular source into CommonJS, with TypeScript's and Vue's own compilers. It runs none of it.
function transpile(code, fileName) {
  const { outputText, diagnostics } = ts.transpileModule(code, {
    fileName,
    reportDiagnostics: true,
    compilerOptions: {
      module: ts.ModuleKind.CommonJS,
      target: fileName === "angular.ts" ? ts.ScriptTarget.ES2016 : ts.ScriptTarget.ES2021,
      jsx: ts.JsxEmit.React,
      esModuleInterop: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      useDefineForClassFields: false,
    },
  });
  const [problem] = diagnostics;
  if (!problem) return outputText;
  const { line, character } = problem.file.getLineAndCharacterOfPosition(problem.start);
  throw new Error(`line ${line + 1}, column ${character + 1}: ${ts.flattenDiagnosticMessageText(problem.messageText, " ")}`);
}

// The capitalised top-level names, among which is the component of a file that exports none.
function componentNames(code) {
  const file = ts.createSourceFile("react.tsx", code, ts.ScriptTarget.Latest);
  return file.statements
    .flatMap((statement) => statement.declarationList?.declarations ?? [statement])
    .map((declaration) => declaration.name?.text ?? "")
    .filter((name) => /^[A-Z]/.test(name));
}

function compileReact(code) {
  if (code.startsWith("<")) code = `export default () => (<>${code}</>);`;
  const locals = componentNames(code).map((name) => `${name}: typeof ${name} === "undefined" ? undefined : ${name}`);
  return { script: `${transpile(code, "react.tsx")}\n;module.locals = {${locals}};` };
}

function orThrow(result) {
  const [problem] = result.errors;
  if (!problem) return result;
  throw new Error((problem.loc ? `line ${problem.loc.start.line}: ` : "") + (problem.message ?? problem));
}

function compileVue(code) {
  if (!code.startsWith("<")) return { script: transpile(code.startsWith("{") ? `export default ${code}` : code, "vue.ts") };
  const filename = "App.vue";
  const id = "data-v-answer";
  const { descriptor } = orThrow(sfc.parse(code, { filename, sourceMap: false }));
  const scoped = descriptor.styles.some((style) => style.scoped);
  const script = (descriptor.script || descriptor.scriptSetup) && sfc.compileScript(descriptor, { id, sourceMap: false });
  const template = descriptor.template && orThrow(sfc.compileTemplate({
    id, filename, scoped,
    source: descriptor.template.content,
    transformAssetUrls: false,
    compilerOptions: { bindingMetadata: script?.bindings, expressionPlugins: ["typescript"] },
  }));
  const styles = descriptor.styles.map(({ content, scoped }) => sfc.compileStyle({ id, filename, scoped, source: content }).code);
  return {
    script: script ? transpile(script.content, "vue.ts") : "",
    template: template ? transpile(template.code, "vue.ts") : "",
    scope: scoped ? id : null,
    css: styles.join("\n"),
  };
}

function compileAngular(code) {
  if (code.startsWith("<") && !code.includes("@Component")) {
    code = `import { Component } from "@angular/core";
      @Component({ selector: "app-root", template: ${JSON.stringify(code)} }) export class AppComponent {}`;
  }
  return { script: transpile(code, "angular.ts") };
}

function compile(language, code) {
  try {
    return { react: compileReact, vue: compileVue, angular: compileAngular }[language](code);
  } catch (error) {
    return { error: String(error.message).split("\n")[0] || "the code does not compile" };
  }
}
