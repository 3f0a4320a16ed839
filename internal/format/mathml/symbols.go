package mathml

import (
	"strings"
	"unicode/utf8"
)

const functions = " arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd inf ker lg lim ln log max min sec sin sinh sup tan tanh "

var (
	textEscaper = strings.NewReplacer(`\`, `\textbackslash `, "{", `\{`, "}", `\}`, "$", `\$`, "%", `\%`, "#", `\#`, "&", `\&`, "_", `\_`)

	accents = map[string]string{
		"^": `\hat`, "ˆ": `\hat`, "~": `\tilde`, "˜": `\tilde`, "¯": `\overline`, "‾": `\overline`, "―": `\overline`, "_": `\overline`,
		"→": `\vec`, "\u20d7": `\vec`, "˙": `\dot`, "¨": `\ddot`, "⏞": `\overbrace`,
	}
	fonts = map[string]string{
		"bold": `\mathbf`, "bold-italic": `\boldsymbol`, "double-struck": `\mathbb`, "script": `\mathcal`, "fraktur": `\mathfrak`,
		"sans-serif": `\mathsf`, "monospace": `\mathtt`,
	}
	enclosures = map[string]string{"radical": `\sqrt`, "top": `\overline`, "bottom": `\underline`, "updiagonalstrike": `\cancel`}
)

var commands = func() map[rune]string {
	// The first four are the invisible operators, such as the product in 2x.
	all := map[rune]string{'\u2061': "", '\u2062': "", '\u2063': "", '\u2064': "", '−': "-", '′': "'", '∗': "*", '∣': "|"}
	for entry := range strings.FieldsSeq(`{{ }} $$ %% ## && __ \backslash
		αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma τtau υupsilon
		ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega
		±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ⊕oplus ⊗otimes ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ≅cong ∝propto ≪ll ≫gg
		∈in ∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap ∖setminus ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee
		→to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ∑sum ∏prod ∫int ∬iint ∮oint ⋃bigcup ⋂bigcap
		∞infty ∂partial ∇nabla ℏhbar ℓell …ldots ⋯cdots ⋮vdots ⋱ddots ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖| ⊥perp ∥parallel ∠angle
		ℝmathbb{R} ℕmathbb{N} ℤmathbb{Z} ℚmathbb{Q} ℂmathbb{C}`) {
		r, size := utf8.DecodeRuneInString(entry)
		all[r] = `\` + entry[size:]
	}
	return all
}()
